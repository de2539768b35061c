"""Which photos came from one camera?"""
