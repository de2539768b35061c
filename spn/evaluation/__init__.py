"""The tasks of `evaluate.py`: measuring the methods, and writing tables and figures."""
