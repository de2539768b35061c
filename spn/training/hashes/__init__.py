"""Training the perceptual hashes."""
