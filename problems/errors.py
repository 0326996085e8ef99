"""The error codes, and the exceptions for invalid instances, answers and models."""

from enum import StrEnum


class ErrorCode(StrEnum):
    """Why a request failed. Clients branch on these values, so they never change."""

    INVALID_INPUT = "invalid_input"  # the instance breaks a rule of its format, and no other code applies
    INVALID_OPTION = "invalid_option"
    OPTION_REQUIRED = "option_required"  # the instance is ambiguous, and `option` resolves that
    TRUNCATED_FILE = "truncated_file"
    UNSUPPORTED_FORMAT = "unsupported_format"  # a recognized file type or encoding that is not read
    UNSUPPORTED_PROBLEM = "unsupported_problem"  # a well-formed variant of the problem that is not solved
    TOO_LARGE = "too_large"
    NO_FORECAST = "no_forecast"  # the model has no runs of the solvers, so only /solve accepts the instance

    # Errors of the service, which are independent of the instance.
    INVALID_REQUEST = "invalid_request"
    UNAUTHORIZED = "unauthorized"
    CROSS_SITE_REQUEST = "cross_site_request"
    HOST_NOT_ALLOWED = "host_not_allowed"
    NOT_FOUND = "not_found"
    METHOD_NOT_ALLOWED = "method_not_allowed"
    UPLOAD_TIMEOUT = "upload_timeout"
    UNSUPPORTED_ENCODING = "unsupported_encoding"
    BUSY = "busy"
    UNAVAILABLE = "unavailable"
    INTERNAL_ERROR = "internal_error"


class InputError(Exception):
    """An instance or an option cannot be used. The message names the cause, for the user.

    `line` is the 1-based line of the instance. `option` is the option that is wrong, or that resolves the error.
    """

    code = ErrorCode.INVALID_INPUT

    def __init__(
        self, message: str, *, code: ErrorCode | None = None, line: int | None = None, option: str | None = None
    ) -> None:
        super().__init__(message if line is None else f"line {line}: {message}")
        self.code, self.option = code or self.code, option
        self.line = None if line is None else int(line)  # a numpy integer is not JSON serializable

    def replace_line(self, line: int) -> "InputError":
        """A copy of this error at another line."""
        return type(self)(str(self).removeprefix(f"line {self.line}: "), code=self.code, line=line, option=self.option)


class TooLargeError(InputError):
    """An instance exceeds a documented limit."""

    code = ErrorCode.TOO_LARGE


class WrongAnswerError(Exception):
    """A solver's answer fails verification against the uploaded instance."""


class ModelError(Exception):
    """A model is missing, corrupt or of a format that this release cannot read."""
