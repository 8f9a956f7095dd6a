"""Progress of a job: a bar on a terminal or in a notebook, plain lines elsewhere."""

import time
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, TaskProgressColumn, TextColumn
from rich.progress import Progress as Bar

LINE_SECONDS = 10


class Progress:
    """Progress is counted in seconds of work, not in cells, which differ in cost a millionfold."""

    def __init__(self, quiet: bool = False) -> None:
        self._cells = self._done = self._failed = 0
        self._seconds = self._set_up = 0.0
        self._workers = 1
        self._start = self._printed = time.monotonic()
        self._console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True, quiet=quiet)
        live = not quiet and (self._console.is_terminal or self._console.is_jupyter)
        columns = BarColumn(), TaskProgressColumn(), TextColumn("{task.description}")
        self._bar = Bar(
            *columns, console=self._console, transient=True, refresh_per_second=2, disable=not live
        )
        self._task = self._bar.add_task("")

    def say(self, text: str) -> None:
        self._console.print(text)

    def expect(self, cells: int) -> None:
        if self._bar.disable and not self._cells:
            self.say(f"Computing {cells:,} cells")
        self._cells += cells

    def advance(self, cells: int, failed: int, seconds: float, set_up: float) -> None:
        self._set_up += set_up
        self._done, self._failed, self._seconds = (
            self._done + cells,
            self._failed + failed,
            self._seconds + seconds,
        )

    @property
    def busy_seconds(self) -> float:
        """The wall time that a later run would not spend on starting: cells, and a first compilation."""
        return self._seconds / self._workers + max(0, self._set_up / self._workers - 1)

    def show(self, left: float, workers: int) -> None:
        """`left` is the predicted time of the other cells, on one worker."""
        self._workers = workers
        text = f"{self._done:,} of {self._cells:,} cells" + (
            f", {self._failed:,} failed" if self._failed else ""
        )
        wait = timedelta(seconds=round(min(left / workers, 1e9)))
        text += f", {'about' if self._done else 'perhaps'} {wait} left"
        self._bar.update(self._task, completed=self._seconds, total=self._seconds + left, description=text)
        if self._bar.disable and time.monotonic() - self._printed > LINE_SECONDS:
            self._printed = time.monotonic()
            self.say(text)

    def __enter__(self) -> "Progress":
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self._bar.disable:
            self._bar.stop()
        self.say(f"Computed {self._done:,} cells in {time.monotonic() - self._start:.1f} s")
