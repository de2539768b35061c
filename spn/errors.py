"""Errors meant for users. Each message is one sentence that names the cause."""


class SpnError(Exception):
    """Base of every error that a user can act on."""


class InputError(SpnError):
    """A photo, array or option cannot be used."""


class FormatError(SpnError):
    """A stored camera, signature or weights file is damaged, foreign or from a later release."""


class OutputError(SpnError):
    """A result could not be written."""


class MissingDataError(SpnError):
    """A dataset is not where it is expected."""


class UnsafeNetworkError(SpnError):
    """A trained network would match photos that its camera never took."""
