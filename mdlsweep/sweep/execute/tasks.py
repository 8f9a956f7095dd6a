"""Tasks: batches of work in plain data, as a worker receives them."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from mdlsweep.errors import SweepError
from mdlsweep.sweep.execute.worker import check_own_code
from mdlsweep.sweep.keys.recipes import key_study, layout
from mdlsweep.sweep.keys.study import Study
from mdlsweep.sweep.plan.batches import Work
from mdlsweep.sweep.plan.chains import Chain

# Long enough that scheduling is cheap; short enough that workers finish together and a kill loses little.
SHORTEST, LONGEST = 0.2, 10.0
TASKS_PER_WORKER = 25


def _part(item: Work) -> dict[str, Any]:
    study = item.study
    return {
        "study": study.name,
        "cells": [study.cell(index) for index in item.index.tolist()],
        "coordinates": study.coordinate_codes(item.index).tolist(),
        "recipes": study.recipe_codes[tuple(item.index.T)].tolist(),
    }


@dataclass(frozen=True)
class Task:
    chains: tuple[Chain, ...]
    retries: int = 0  # after its workers died

    @property
    def work(self) -> list[Work]:
        return [item for chain in self.chains for item in chain.work]

    @property
    def studies(self) -> dict[str, Study]:
        return {item.study.name: item.study for item in self.work}

    @property
    def seconds(self) -> float:
        return sum(chain.seconds for chain in self.chains)

    @property
    def bytes(self) -> float:
        return max(chain.cost.bytes for chain in self.chains)

    def singly(self) -> list["Task"]:
        """A task for each batch and seed, so that one that kills its worker takes no other with it."""
        return [Task((one,), self.retries + 1) for item in self.work for one in Chain.alone(item).pieces(0)]

    def payload(self) -> dict[str, Any]:
        studies = {
            name: {"module": study.config.module("compute"), "layout": layout(study.config)}
            for name, study in self.studies.items()
        }
        chains = []
        for chain in self.chains:
            first = chain.work[0]
            seeds = [first.study.config.grid["seed"][i] for i in first.seeds.tolist()]
            chains.append({"seeds": seeds, "parts": list(map(_part, chain.work))})
        return {"studies": studies, "chains": chains}


def make_tasks(chains: Sequence[Chain], workers: int) -> Iterator[Task]:
    """Tasks, in the order of the chains. They are made as they are needed, since there may be millions."""
    even = sum(chain.seconds for chain in chains) / (TASKS_PER_WORKER * workers)
    target = min(max(even, SHORTEST), LONGEST)
    batch, seconds = [], 0.0
    for chain in chains:
        for piece in chain.pieces(target):
            batch.append(piece)
            if (seconds := seconds + piece.seconds) >= target / 2:
                yield Task(tuple(batch))
                batch, seconds = [], 0.0
    if batch:
        yield Task(tuple(batch))


def read_inputs(study: Study) -> dict[str, Any]:
    """The study's data files. They and their readers must still be those that its keys were made from."""
    inputs = dict(study.config.kind.inputs(study.config.settings))
    check_own_code({name: mark for name, mark in study.keys.assembly.items() if name in sys.modules})
    now = key_study(study.config).keys
    if (now.labels, now.recipe_grid) != (study.keys.labels, study.keys.recipe_grid):
        raise SweepError(f"the code or data of {study.name} changed since this run was planned; run it again")
    return inputs
