"""Where is a camera's pattern missing?"""
