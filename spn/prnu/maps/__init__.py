"""Measurements of where in a photo the pattern is present, for localization."""
