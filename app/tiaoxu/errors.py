"""The errors that Tiaoxu raises on purpose. Each message names the cause, on one line."""


class TiaoxuError(Exception):
    """The base of every error below."""


class RequestError(TiaoxuError):
    """A translation request has a wrong option or passes a limit."""


class OptionError(RequestError):
    """One option of a request cannot be used."""

    def __init__(self, option: str, reason: str) -> None:
        super().__init__(option, reason)
        self.option = option
        self.reason = reason

    def __str__(self) -> str:
        return f"{self.option}: {self.reason}"


class LimitError(RequestError):
    """A request is larger, deeper or costlier than a stated limit allows."""


class OptionLimitError(OptionError, LimitError):
    """One option of a request passes a limit."""


class InputError(TiaoxuError):
    """A user's file (a corpus, a glossary, a Moses system) cannot be used."""


class ModelError(TiaoxuError):
    """A model folder is missing, damaged or from a newer release."""


class CancelledError(TiaoxuError):
    """The caller stopped the search."""
