"""Results in, pictures and pages out. Nothing here decides a verdict."""
