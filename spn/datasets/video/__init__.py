"""Clips of each camera, real or simulated."""
