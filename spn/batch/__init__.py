"""One question put to many files: streamed, resumable, here or on Dask, ending in a report."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
