from .cluster import ClusterJob
from .identify import IdentifyJob
from .localize import LocalizeJob
from .run import BatchRun
from .verify import VerifyJob

__all__ = ["BatchRun", "ClusterJob", "IdentifyJob", "LocalizeJob", "VerifyJob"]
