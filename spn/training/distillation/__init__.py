"""Distilling the universal extractor into the 17-layer DnCNN, cheaply enough for a CPU."""
