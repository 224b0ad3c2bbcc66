"""The ways in which an FE says that a privilege is missing."""

from __future__ import annotations

from .catalog import User

_HINT = (
    "Please ask the admin to grant permission(s) or try activating existing roles using "
    "<set [default] role>. Current role(s): {0}. Inactivated role(s): {0}."
)


def denied_to_user(user: User) -> str:
    """The REST endpoints name neither the privilege nor the table."""
    return f"Access denied for user '{user.name}'@'%'. {_HINT.format('[]')}"


def denied_on_table(privilege: str, table: str) -> str:
    return (
        f"Access denied; you need (at least one of) the {privilege} privilege(s) on TABLE {table} "
        f"for this operation. {_HINT.format('NONE')}"
    )
