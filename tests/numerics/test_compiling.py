import ast
import importlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from numba.extending import is_jitted

from mdlsweep.cells import SET_UP
from mdlsweep.numerics import compiling

KERNEL = """
import sys
from mdlsweep.numerics.compiling import kernel

@kernel()
def half(x):
    return x / 2

print([half(eval(text)) for text in sys.argv[1:]], sum(half.stats.cache_hits.values()))
"""


def start(folder, *arguments):
    environment = os.environ | {"HOME": str(folder / "home"), "XDG_CACHE_HOME": str(folder / "home/.cache")}
    environment.pop("NUMBA_CACHE_DIR", None)
    command = [sys.executable, folder / "script.py", *arguments]
    return subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)


def test_workers_that_start_at_once_in_a_read_only_installation_share_a_right_cache(tmp_path):
    (tmp_path / "script.py").write_text(KERNEL)
    (tmp_path / "__pycache__").touch()  # a file in the way stops even root
    values = ["3", "5.0", "1j", "True"]
    for process in [start(tmp_path, value) for value in values]:
        assert process.communicate()[0].endswith("] 0\n")
    assert start(tmp_path, *values).communicate()[0] == "[1.5, 2.5, 0.5j, 0.5] 4\n"

    (tmp_path / "script.py").write_text(KERNEL.replace("x / 2", "x / 20"))
    assert start(tmp_path, "3").communicate()[0] == "[0.15] 0\n"


@pytest.mark.parametrize(
    "damage",
    [lambda code: b"", lambda code: code[:-99], lambda code: code[:999] + bytes(200) + code[1199:]],
    ids=["empty", "cut", "overwritten"],
)
def test_a_damaged_file_in_the_cache_is_replaced(tmp_path, damage):
    (tmp_path / "script.py").write_text(KERNEL)
    start(tmp_path, "3").communicate()
    (file,) = tmp_path.rglob("*.nb?")
    file.write_bytes(damage(file.read_bytes()))
    assert [start(tmp_path, "3").communicate()[0] for _ in range(2)] == ["[1.5] 0\n", "[1.5] 1\n"]


def test_compiling_counts_as_setting_up_and_running_does_not():
    double, before = compiling.kernel()(eval("lambda x: 2 * x")), SET_UP.seconds
    assert double(1) == 2
    after = SET_UP.seconds
    assert double(2) == 4
    assert before < after == SET_UP.seconds


def test_a_kernel_runs_where_nothing_is_writable(tmp_path):
    (tmp_path / "script.py").write_text(KERNEL)
    for name in ("__pycache__", "home"):
        (tmp_path / name).touch()
    assert start(tmp_path, "3").communicate()[0] == "[1.5] 0\n"


def test_an_edit_to_a_shared_module_recompiles_a_kernel(tmp_path):
    numerics = tmp_path / "mdlsweep" / "numerics"
    numerics.mkdir(parents=True)
    for folder in (numerics, numerics.parent):
        (folder / "__init__.py").touch()
    shutil.copy(Path(compiling.__file__).parents[1] / "cells.py", numerics.parent)
    for name in compiling.SHARED:
        shutil.copy(Path(compiling.__file__).with_name(f"{name}.py"), numerics)
    script = "from mdlsweep.numerics.vectors import DIVISOR\n" + KERNEL.replace("/ 2", "/ DIVISOR")
    (tmp_path / "script.py").write_text(script)
    for divisor in (2, 4):
        with (numerics / "vectors.py").open("a") as file:
            file.write(f"DIVISOR = {divisor}\n")
        assert start(tmp_path, "8").communicate()[0] == f"[{8 / divisor}] 0\n"


def test_kernels_use_nothing_from_another_file_which_the_cache_would_miss():
    root, kernels = Path(compiling.__file__).parents[2], 0
    shared = [f"mdlsweep.numerics.{name}" for name in compiling.SHARED]
    for path in (root / "mdlsweep").rglob("*.py"):
        text = path.read_text()
        if "@kernel" not in text and "@helper" not in text:
            continue
        module = importlib.import_module(".".join(path.relative_to(root).with_suffix("").parts))
        imports = [node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.ImportFrom)]
        others = [
            node for node in imports if node.module.startswith("mdlsweep") and node.module not in shared
        ]
        borrowed = {alias.asname or alias.name for node in others for alias in node.names}
        for value in vars(module).values():
            if is_jitted(value) and value.py_func.__module__ == module.__name__:
                kernels += 1
                assert not borrowed & set(value.py_func.__code__.co_names), value
    assert kernels > 5
