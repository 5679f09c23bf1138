"""Failures that are shown as one message, never as a traceback."""

UNREADABLE_CALL = "unreadable_call"  # Our `finish_reason` when a server cannot parse a reply.


class LadderError(Exception):
    """Something outside the program went wrong. The message names the cause and the fix."""

    exit_status = 1


class ServerFailure(LadderError):
    """A plain lesson's MCP server did not start, stopped, or timed out."""


class Unreachable(LadderError):
    """The model's server gave no reply, or broke one off."""


class ContextFull(LadderError):
    """The model's server found a request too long."""


class UsageError(LadderError):
    """A wrong argument or setting."""

    exit_status = 2


class BadReply(Exception):
    """A model's reply cannot be used. The message is written for the model, so it can try again."""


class ToolFailure(Exception):
    """A tool refused a call or could not finish it."""


class GaveUp(Exception):
    """A limit on attempts, steps, time or context was reached."""


def innermost(error: BaseException) -> BaseException:
    """The MCP SDK's task groups wrap whatever passes through them in exception groups."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error
