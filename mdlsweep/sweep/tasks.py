"""Tasks: batches of work in plain data, as a worker receives them."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from mdlsweep.errors import SweepError
from mdlsweep.sweep.keys import Study, key_study, layout
from mdlsweep.sweep.work import Work, largest_first
from mdlsweep.sweep.worker import check_own_code

# Long enough that scheduling is cheap; short enough that workers finish together and a kill loses little.
SHORTEST, LONGEST = 0.2, 10.0
TASKS_PER_WORKER = 25


@dataclass(frozen=True)
class Task:
    """Work of one study."""

    work: tuple[Work, ...]
    retries: int = 0  # after its workers died

    @property
    def study(self) -> Study:
        return self.work[0].study

    @property
    def seconds(self) -> float:
        return sum(item.seconds for item in self.work)

    @property
    def bytes(self) -> float:
        return max(item.cost.bytes for item in self.work)

    def singly(self) -> list["Task"]:
        """A task for each seed, so that one that kills its worker takes no other with it."""
        return [Task((one,), self.retries + 1) for item in self.work for one in item.pieces(0)]

    def payload(self) -> dict[str, Any]:
        study = self.study
        seeds = study.config.grid["seed"]
        parts = []
        for item in self.work:
            columns = zip(study.codes, item.index.T, strict=True)
            parts.append(
                {
                    "cells": [study.cell(index) for index in item.index.tolist()],
                    "coordinates": list(zip(*(codes[at].tolist() for codes, at in columns), strict=True)),
                    "recipes": study.recipe_codes[tuple(item.index.T)].tolist(),
                    "seeds": [seeds[i] for i in item.seeds.tolist()],
                }
            )
        return {"module": study.config.module("compute"), "layout": layout(study.config), "parts": parts}


def make_tasks(work: Sequence[Work], workers: int) -> Iterator[Task]:
    """Tasks, the largest first. They are made as they are needed, since there may be millions."""
    even = sum(item.seconds for item in work) / (TASKS_PER_WORKER * workers)
    target = min(max(even, SHORTEST), LONGEST)
    waiting: dict[str, tuple[list[Work], float]] = {}
    for item in largest_first(work):
        for piece in item.pieces(target):
            batch, seconds = waiting.pop(item.study.name, ([], 0.0))
            batch.append(piece)
            if seconds + piece.seconds >= target / 2:
                yield Task(tuple(batch))
            else:
                waiting[item.study.name] = batch, seconds + piece.seconds
    yield from (Task(tuple(batch)) for batch, _ in waiting.values())


def read_inputs(study: Study) -> dict[str, Any]:
    """The study's data files. They and their readers must still be those that its keys were made from."""
    inputs = dict(study.config.kind.inputs(study.config.settings))
    check_own_code({name: mark for name, mark in study.keys.assembly.items() if name in sys.modules})
    now = key_study(study.config).keys
    if (now.labels, now.recipe_grid) != (study.keys.labels, study.keys.recipe_grid):
        raise SweepError(f"the code or data of {study.name} changed since this run was planned; run it again")
    return inputs
