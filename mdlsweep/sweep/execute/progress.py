"""Progress of a job: a bar on a terminal or in a notebook, plain lines elsewhere."""

import time
from datetime import timedelta
from types import TracebackType

from rich.console import Console
from rich.progress import BarColumn, TaskProgressColumn, TextColumn
from rich.progress import Progress as Bar

LINE_SECONDS = 10


class Progress:
    """Progress is counted in predicted seconds, not cells, which differ in cost a millionfold."""

    def __init__(self, cells: int, seconds: float) -> None:
        self.cells, self.done, self.failed = cells, 0, 0
        self._seconds, self._spent = seconds, 0.0
        self._start = self._printed = time.monotonic()
        self._first: tuple[float, float] | None = None
        self._console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
        self._live = self._console.is_terminal or self._console.is_jupyter
        columns = BarColumn(), TaskProgressColumn(), TextColumn("{task.description}")
        self._bar = Bar(*columns, console=self._console, transient=True, refresh_per_second=2)
        self._task = self._bar.add_task(self._text(), total=seconds)

    def _text(self) -> str:
        text = f"{self.done:,} of {self.cells:,} cells" + (f", {self.failed:,} failed" if self.failed else "")
        # The first task also paid for starting workers and compiling, so the rate is measured after it.
        if self._first is None or self._spent < 4 * self._first[1]:
            return text
        rate = (time.monotonic() - self._first[0]) / (self._spent - self._first[1])
        left = max(0, rate * (self._seconds - self._spent))
        return f"{text}, about {timedelta(seconds=round(left))} left"

    def __enter__(self) -> "Progress":
        if self._live:
            self._bar.start()
        else:
            self._console.print(f"Computing {self.cells:,} cells")
        return self

    def advance(self, cells: int, failed: int, seconds: float) -> None:
        self.done, self.failed, self._spent = self.done + cells, self.failed + failed, self._spent + seconds
        self._first = self._first or (time.monotonic(), self._spent)
        if self._live:
            self._bar.update(self._task, completed=self._spent, description=self._text())
        elif time.monotonic() - self._printed > LINE_SECONDS:
            self._printed = time.monotonic()
            self._console.print(self._text())

    def __exit__(self, kind: object, error: object, trace: TracebackType | None) -> None:
        if self._live:
            self._bar.stop()
        self._console.print(f"Computed {self.done:,} cells in {time.monotonic() - self._start:.1f} s")
