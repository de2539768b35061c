from .errors import FormatError, InputError, OutputError, SpnError
from .forensics.alignment import Transform
from .forensics.camera import Camera, Finding
from .forensics.clustering import Clustering, Member, cluster
from .forensics.enrolment import enroll
from .forensics.identification import Candidate, Identification, identify
from .forensics.integrity import ChangedRegion, Verification, sign, verify
from .forensics.integrity_signature import Signature
from .forensics.localization import Localization, Region, localize

__all__ = [
    "Camera",
    "Candidate",
    "ChangedRegion",
    "Clustering",
    "Finding",
    "FormatError",
    "Identification",
    "InputError",
    "Localization",
    "Member",
    "OutputError",
    "Region",
    "Signature",
    "SpnError",
    "Transform",
    "Verification",
    "cluster",
    "enroll",
    "identify",
    "localize",
    "sign",
    "verify",
]
