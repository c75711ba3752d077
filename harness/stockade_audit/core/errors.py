"""Errors that terminate a command with one message instead of a traceback."""


class UsageError(Exception):
    """The command cannot run as invoked. The message gives the subject, cause and remedy."""
