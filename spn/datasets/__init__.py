"""Photos, clips and forgeries for training and evaluation: public, local or simulated."""
