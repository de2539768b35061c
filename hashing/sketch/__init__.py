"""The default hash, called a sketch: a tiny picture whose cells have known error bounds.

A copy is first aligned with it, so crops, turns and borders do not count as edits.
"""
