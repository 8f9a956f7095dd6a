"""Putting finished tasks into the store."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from typing import Any, Protocol

from mdlsweep.sweep.execute.progress import Progress
from mdlsweep.sweep.execute.tasks import Task
from mdlsweep.sweep.keys.recipes import layout
from mdlsweep.sweep.keys.study import Study
from mdlsweep.sweep.plan.batches import Work
from mdlsweep.sweep.plan.chains import link
from mdlsweep.sweep.store.folder import Folder
from mdlsweep.sweep.store.segments import Writer


class Record(Protocol):
    def __call__(self, task: Task, result: Mapping[str, Any]) -> None: ...


@contextmanager
def recording(folder: Folder, prefix: str, work: Sequence[Work]) -> Iterator[Record]:
    """A function that stores a task's result, in one new segment for each kind and worker environment."""
    studies = {item.study.name: item.study for item in work}.values()
    writers: dict[tuple[str, str], Writer] = {}
    with ExitStack() as stack:
        progress = Progress(sum(item.cells for item in work), sum(chain.seconds for chain in link(work)))
        stack.enter_context(progress)

        def writer(study: Study, environment: Mapping[str, str]) -> Writer:
            kind = study.config.kind_name
            key = kind, str(environment)
            if key not in writers:
                alike = [other for other in studies if other.config.kind_name == kind]
                header = {
                    "layout": layout(study.config),
                    "recipes": {code: r for other in alike for code, r in other.keys.recipes.items()},
                    "environment": environment,
                }
                writers[key] = stack.enter_context(closing(Writer(folder.store, kind, prefix, header)))
            return writers[key]

        def record(task: Task, result: Mapping[str, Any]) -> None:
            for name, study in task.studies.items():
                writer(study, result["environment"]).append(result["records"][name])
            progress.advance(result["cells"], result["failed"], task.seconds)

        yield record
