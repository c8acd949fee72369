"""Refusals that callers can act on. Their messages never hold a user's words."""

from django.utils.translation import gettext as _


class Refusal(Exception):
    """`code` is the problem type in the API; `field` names the input at fault, if one is."""

    status = 422
    code = "refused"

    def __init__(self, message: str, *, field: str = "", code: str = "") -> None:
        super().__init__(message)
        self.field = field
        self.code = code or self.code


class NotAllowed(Refusal):
    """The memory or question is not in a state that permits this."""

    status = 409
    code = "not_allowed"


class Stale(Refusal):
    status = 409
    code = "stale_version"

    def __init__(self, what: str, current: int) -> None:
        message = _("The %(what)s has changed: it is now at version %(current)d.")
        super().__init__(message % {"what": what, "current": current}, field="version")


class Busy(Refusal):
    """The same call will be taken later; `wait` is the seconds for `Retry-After`."""

    status = 429

    def __init__(self, message: str, *, code: str, wait: int) -> None:
        super().__init__(message, code=code)
        self.wait = wait


class Gone(Refusal):
    status = 404
    code = "not_found"

    def __init__(self) -> None:
        super().__init__(_("It does not exist, or it has been erased."))
