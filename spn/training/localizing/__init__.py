"""Training the network that maps manipulations."""
