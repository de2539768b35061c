"""Grouping photos by the camera that took them, when no camera has been enrolled.

The first stage (`same_size`, `vetting`) links photos of one size by the correlation of their
residuals. The second (`joining`) enrolls each group and identifies the remaining photos.
"""
