"""MV-SHPS: multi-view semi-supervised hashing with perceptual saliency."""
