"""Enrolling a camera from the photos of a group."""

from spn.forensics.cameras.camera import Camera
from spn.forensics.cameras.enrolment import Enrolment
from spn.forensics.grouping.entries import Group
from spn.prnu.fingerprint import Extractor


def enrolled(group: Group, extractor: Extractor, most: int, name: str) -> Camera:
    """Enroll the group's `most` clearest photos among those that have the size of its core."""
    entries = [entry for entry in group.entries if entry.size == group.core[0].size][:most]
    enrolment = Enrolment((entry.image for entry in entries), extractor)
    for reference, entry in zip(enrolment.references, entries, strict=True):
        reference.label = entry.label  # An array keeps its number among all the inputs.
    return enrolment.run(name)
