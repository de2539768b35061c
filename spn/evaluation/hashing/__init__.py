"""Tamper hashing under the MV-SHPS paper's protocol: `evaluate.py task=hashing`."""
