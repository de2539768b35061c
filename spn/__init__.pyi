from .errors import FormatError, InputError, OutputError, SpnError
from .forensics.alignment import Transform
from .forensics.camera import Camera
from .forensics.enrolment import enroll
from .forensics.identification import Candidate, Identification, identify
from .forensics.integrity import ChangedRegion, Verification, sign, verify
from .forensics.integrity_signature import Signature

__all__ = [
    "Camera",
    "Candidate",
    "ChangedRegion",
    "FormatError",
    "Identification",
    "InputError",
    "OutputError",
    "Signature",
    "SpnError",
    "Transform",
    "Verification",
    "enroll",
    "identify",
    "sign",
    "verify",
]
