"""The error that users see as one message, without a traceback."""


class SweepError(Exception):
    """Something that the user can put right. The message names the cause."""
