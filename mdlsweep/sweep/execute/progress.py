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
        self.seconds = 0.0  # that the finished cells took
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

    def advance(self, cells: int, failed: int, seconds: float) -> None:
        self._done, self._failed, self.seconds = (
            self._done + cells,
            self._failed + failed,
            self.seconds + seconds,
        )

    def show(self, left: float, workers: int) -> None:
        """`left` is the predicted time of the other cells, on one worker."""
        text = f"{self._done:,} of {self._cells:,} cells" + (
            f", {self._failed:,} failed" if self._failed else ""
        )
        if self._done:
            text += f", about {timedelta(seconds=round(min(left / workers, 1e9)))} left"
        self._bar.update(self._task, completed=self.seconds, total=self.seconds + left, description=text)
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
