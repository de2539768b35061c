from .errors import FormatError, InputError, OutputError, SpnError
from .forensics.alignment import Transform
from .forensics.camera import Camera
from .forensics.enrolment import enroll
from .forensics.identification import Candidate, Identification, identify
from .forensics.integrity import ChangedRegion, Verification, sign, verify
from .forensics.integrity_signature import Signature
from .forensics.localization import Localization, Region, localize

__all__ = [
    "Camera",
    "Candidate",
    "ChangedRegion",
    "FormatError",
    "Identification",
    "InputError",
    "Localization",
    "OutputError",
    "Region",
    "Signature",
    "SpnError",
    "Transform",
    "Verification",
    "enroll",
    "identify",
    "localize",
    "sign",
    "verify",
]
