"""Work that one batch of cells leaves for the next. It may save time, and may never change a value."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

#: The most that a memo may hold, beyond what the batch that filled it needed anyway.
MEMO_BYTES = 64e6

T = TypeVar("T")

_memo: ContextVar[dict[Hashable, Any] | None] = ContextVar("memo", default=None)


@contextmanager
def remembering() -> Iterator[None]:
    """Give this thread an empty memo, until the block ends."""
    token = _memo.set({})
    try:
        yield
    finally:
        _memo.reset(token)


def remembered(key: Hashable, make: Callable[[], T]) -> T | None:
    """The memo's object for a key, made at the first call. None if there is no memo."""
    if (memo := _memo.get()) is None:
        return None
    if key not in memo:
        memo[key] = make()
    found: T = memo[key]
    return found
