"""Finding the regions of a photo that lack its camera's PRNU, and so may have been altered."""
