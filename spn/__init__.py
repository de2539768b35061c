"""Which camera took this photo, and was it altered?"""
