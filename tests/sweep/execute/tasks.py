from mdlsweep.sweep.execute.tasks import TaskQueue
from mdlsweep.sweep.plan.timings import Timings


def all_tasks(work, workers):
    """The tasks that the work makes if every prediction is right."""
    queue = TaskQueue(work, Timings(), workers)
    return list(iter(lambda: queue.take(workers), None))
