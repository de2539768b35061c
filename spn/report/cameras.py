"""Summarising a camera for a report."""

from spn.forensics.cameras.camera import Camera
from spn.forensics.cameras.notes import camera_notes
from spn.forensics.info import grade
from spn.report.contents import CameraSheet


def sheet_of(camera: Camera) -> CameraSheet:
    return CameraSheet(
        camera.name,
        camera.shape,
        camera.extractor.name,
        grade(camera),
        camera.quality,
        camera.uniqueness,
        [control.fields() for control in camera.controls],
        camera_notes(camera),
        camera.findings,
        [finding.metadata for finding in camera.used_findings],
    )
