"""What an examiner should know about a camera before relying on it."""

from collections import Counter

from spn.forensics.cameras.camera import Camera

_OUTCOMES = {
    "shared": "It shares a pattern with the control {}, which is subtracted in every test.",
    "distinct": "It shares no pattern with the control {}.",
    "too_weak": "The comparison with the control {} was too weak to show sharing; add photos.",
}


def camera_notes(camera: Camera) -> list[str]:
    """Write sentences on mixed models, lenses and modes, and on any shared pattern."""
    stated = [finding.metadata for finding in camera.used_findings]
    kinds = {
        "models": Counter(each.device for each in stated if each.device),
        "lenses": Counter(each.lens for each in stated if each.lens),
        "modes": Counter(" ".join(each.modes) or "ordinary" for each in stated if each.model),
        "digital zooms": Counter(f"{max(m.digital_zoom or 1, 1):.1f}" for m in stated if m.model),
    }
    notes = [
        f"The references mix {kind}: {', '.join(f'{name} ({n})' for name, n in counts.items())}."
        for kind, counts in kinds.items()
        if len(counts) > 1
    ]
    notes += [_OUTCOMES[control.outcome].format(control.name) for control in camera.controls]
    if camera.lags:
        notes.append(
            "Its fingerprint repeats, as patterns do that firmware prints in every device of a "
            "model. The repeating part is subtracted in every test."
        )
    if not camera.has_sharing_control:
        notes += [
            f"A shared pattern is {'presumed' if entry.presumed else 'known'} for {entry.name}, "
            "so nothing can match it without another such device as a control (--control)."
            for entry in camera.listed()
        ]
    return notes
