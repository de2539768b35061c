"""Is a copy still the photo that was signed?"""
