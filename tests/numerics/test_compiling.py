import os
import shutil
import subprocess
import sys
from pathlib import Path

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
    for name in compiling.SHARED:
        shutil.copy(Path(compiling.__file__).with_name(f"{name}.py"), numerics)
    script = "from mdlsweep.numerics.vectors import REGISTER_BYTES\n" + KERNEL.replace(
        "/ 2", "/ REGISTER_BYTES"
    )
    (tmp_path / "script.py").write_text(script)
    assert start(tmp_path, "8").communicate()[0] == "[0.25] 0\n"
    with (numerics / "vectors.py").open("a") as file:
        file.write("REGISTER_BYTES = 16\n")
    assert start(tmp_path, "8").communicate()[0] == "[0.5] 0\n"
