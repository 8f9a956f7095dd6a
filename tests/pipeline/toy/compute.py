import ctypes
import json
import os
import signal
import time
from importlib import import_module
from pathlib import Path

import threadpoolctl


def prepare(cells, inputs):
    """TOY names a folder: `orders.json` in it says how to behave, and `calls` gains a line for each cell."""
    folder = Path(os.environ["TOY"])
    orders = json.loads((folder / "orders.json").read_text())
    start = time.time()
    time.sleep(orders.get("sleep", 0))
    threads = max(pool["num_threads"] for pool in threadpoolctl.threadpool_info())

    def evaluate(cell):
        point = [cell["d"], cell["n"], cell["method"], cell["seed"]]
        if orders.get("count", True):
            call = {"cell": point, "pid": os.getpid(), "threads": threads, "span": [start, time.time()]}
            with (folder / "calls").open("a") as file:
                file.write(json.dumps(call) + "\n")
        ctypes.PyDLL(None).sleep(orders.get("hold_gil", 0))
        if point == orders.get("raise"):
            raise ZeroDivisionError("as ordered")
        if point == orders.get("die"):
            os.kill(os.getpid(), signal.SIGKILL)
        method = import_module(f"mdlsweep.studies.toy.{cell['method']}").apply
        return {"value": method(cell["seed"]) * cell["d"] + cell["n"] - 1 + cell["offset"]}

    return evaluate
