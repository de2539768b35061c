"""Perceptual hashes on arrays. This package opens no image and never imports `spn`."""
