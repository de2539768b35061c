"""Forgeries and harmless copies of photos, real or simulated."""
