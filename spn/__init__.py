"""Which camera took this photo, and was it altered?

Names are imported on first use, so that no command pays for a library it does not need.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
