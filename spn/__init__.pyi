from .errors import FormatError, InputError, OutputError, SpnError
from .forensics.camera import Camera, Finding
from .forensics.clustering import Clustering, Member, cluster
from .forensics.enrolment import EnrolmentWarning, enroll
from .forensics.exchange import export_fingerprint, import_fingerprint
from .forensics.identification import identify
from .forensics.integrity import ChangedRegion, Verification, sign, verify
from .forensics.integrity_signature import Signature
from .forensics.localization import Localization, Region, localize
from .forensics.verdicts import Candidate, ClipSummary, Identification
from .prnu.geometry import Transform

__all__ = [
    "Camera",
    "Candidate",
    "ChangedRegion",
    "ClipSummary",
    "Clustering",
    "EnrolmentWarning",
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
    "export_fingerprint",
    "identify",
    "import_fingerprint",
    "localize",
    "sign",
    "verify",
]
