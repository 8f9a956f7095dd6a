"""Users' own functions: found by reading their files, and run from a copy that holds all that they use."""

from mdlsweep.plugins.functions import Function, find

__all__ = ["Function", "find"]
