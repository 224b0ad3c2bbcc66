"""The ways in which input can be wrong."""


class SqlError(Exception):
    """SQL that cannot be parsed, or that refers to something that is not there."""


class AnalysisError(SqlError):
    """An expression is well formed, but its names or types do not fit."""

    def __init__(self, detail: str) -> None:
        super().__init__(f"Getting analyzing error. Detail message: {detail}.")
        self.detail = detail


class LoadError(Exception):
    """The whole load fails, at any filter ratio. The transaction interface shows the code."""

    def __init__(self, message: str, code: str = "") -> None:
        super().__init__(message)
        self.code = code


class BadValueError(Exception):
    """A converter refuses a value: NULL by default, a rejected row in strict mode."""


class ControlError(Exception):
    """A control request or a setting that makes no sense."""
