"""Saliency by structured matrix decomposition (SMD; Peng et al., TPAMI 2017)."""

from hashing.saliency.smd import saliency_map

__all__ = ["saliency_map"]
