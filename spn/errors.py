"""Errors meant for users. Each message is one sentence that names the cause."""


class SpnError(Exception):
    """The base of every error that a user can act on. Its message names the cause.

    Examples:
        >>> try:
        ...     spn.sign("missing.jpg")
        ... except spn.SpnError as error:
        ...     print(error)
        missing.jpg could not be read: No such file or directory
    """


class InputError(SpnError):
    """A photo, array or option cannot be used.

    Examples:
        >>> spn.identify("questioned/alpha.jpg", [])
        Traceback (most recent call last):
        spn.errors.InputError: give at least one camera, from spn.enroll or spn.Camera.load
    """


class FormatError(SpnError):
    """A stored camera, signature or weights file is damaged, foreign or from a later release.

    Examples:
        >>> spn.Signature.from_text("spn:cut")
        Traceback (most recent call last):
        spn.errors.FormatError: the signature is damaged: its text was changed or cut short
    """


class OutputError(SpnError):
    """A result could not be written, or would replace a file that must be kept.

    Examples:
        >>> spn.Signature.load("alpha.sig").save("alpha.sig")
        Traceback (most recent call last):
        spn.errors.OutputError: alpha.sig already exists...
    """


class MissingDataError(SpnError):
    """A dataset is not where it is expected."""


class UnsafeNetworkError(SpnError):
    """A trained network would match photos that its camera never took."""
