"""The values of a cell's `status`, in the store and in a cube."""

MISSING, OK, UNDEFINED, FAILED = range(4)
STATUSES = ("missing", "ok", "undefined", "failed")
