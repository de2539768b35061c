from .errors import FormatError, InputError, OutputError, SpnError
from .forensics.alignment import Transform
from .forensics.camera import Camera
from .forensics.enrolment import enroll
from .forensics.identification import Candidate, Identification, identify

__all__ = [
    "Camera",
    "Candidate",
    "FormatError",
    "Identification",
    "InputError",
    "OutputError",
    "SpnError",
    "Transform",
    "enroll",
    "identify",
]
