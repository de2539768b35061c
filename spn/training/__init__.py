"""The tasks of `train.py`: training the extractors, the localizer and the hashes."""
