"""Training a network that extracts residuals."""
