"""Correlating many residuals with each other, for clustering."""
