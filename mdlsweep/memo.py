"""Work that is kept for later cells. It may save time, and may never change a value."""

import functools
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, ParamSpec, TypeVar

#: The most that a memo may hold, beyond what the batch that filled it needed anyway.
MEMO_BYTES = 64e6

P = ParamSpec("P")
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


def remembered(key: Hashable, make: Callable[[], T]) -> T:
    """The memo's object for a key, made at the first call. Without a memo, a new one each time."""
    if (memo := _memo.get()) is None:
        return make()
    if key not in memo:
        memo[key] = make()
    found: T = memo[key]
    return found


def keeping(count: int) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Make a method keep its last `count` results, by its positional arguments.

    Unlike `functools.lru_cache` it keeps them in the object, so that they are freed with it, and it makes
    room before it computes.
    """

    def decorate(method: Callable[..., T]) -> Callable[..., T]:
        slot = f"{method.__name__} results"

        @functools.wraps(method)
        def kept(self: Any, *arguments: Hashable) -> T:
            results: dict[Hashable, T] = self.__dict__.setdefault(slot, {})
            if arguments not in results:
                if len(results) == count:
                    del results[next(iter(results))]
                results[arguments] = method(self, *arguments)
            return results[arguments]

        return kept

    return decorate
