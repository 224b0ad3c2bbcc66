"""The ways in which an FE says that a privilege is missing."""

from __future__ import annotations

from .catalog import User
from .settings import Settings

_HINT = (
    "Please ask the admin to grant permission(s) or try activating existing roles using "
    "<set [default] role>. Current role(s): {0}. Inactivated role(s): {0}."
)


def denied_to_user(user: User, settings: Settings) -> str:
    """The REST endpoints name neither the privilege nor the table."""
    if settings.is_since("4.1.0"):
        return "Access denied."
    return f"Access denied for user '{user.name}'@'%'. {_HINT.format('[]')}"


def denied_on_table(privilege: str, table: str) -> str:
    return (
        f"Access denied; you need (at least one of) the {privilege} privilege(s) on TABLE {table} "
        f"for this operation. {_HINT.format('NONE')}"
    )


def denied_on_database(privilege: str, database: str) -> str:
    return (
        f"Access denied; you need (at least one of) the {privilege} privilege(s) on DATABASE "
        f"{database} for this operation. {_HINT.format('NONE')}"
    )


def denied_on_system(privilege: str) -> str:
    return (
        f"Access denied; you need (at least one of) the {privilege} privilege(s) on SYSTEM "
        f"for this operation. {_HINT.format('NONE')}"
    )
