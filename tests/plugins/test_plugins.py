import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from mdlsweep.errors import SweepError
from mdlsweep.plugins import find
from mdlsweep.sweep.keys.fingerprint import analyse, plugin_source


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def plugin_fingerprint(plugin):
    return plugin_source(plugin).fingerprint


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def study(body, top="", path="mine.py"):
    write({path: f"import numpy as np\nfrom pathlib import Path\n{top}\ndef study_it():\n    {body}\n"})
    return find([path])["study_it"]


def test_functions_are_described_without_running_the_file():
    write({"mine.py": "1 / 0\ndef study_it(d, m=3, *, how='a', k=len('')):\n  'Doc.'\ndef code_length(t): 0"})
    found = find(["mine.py"])
    it = found["study_it"]
    assert (it.sort, it.label, it.parameters, it.doc) == ("study", "it", ("d", "m", "how", "k"), "Doc.")
    assert (it.defaults, it.optional) == ({"m": 3, "how": "a"}, {"m", "how", "k"})
    with pytest.raises(SweepError, match=r"must take \(network, n, alpha, sigma\)"):
        found["code_length"].check()


PROJECT = {
    "p/mine.py": "import helper, far\nfrom pack.inner import two\nFILES = ['a.txt', 'data', '../up.txt']\n"
    "def study_it():\n    import late\n"
    "    texts = [open(p).read() for p in ('a.txt', 'data/b.txt', '../up.txt')]\n"
    "    return [helper.X, far.X, two(), late.X, *texts]",
    "p/helper.py": "from deeper import X",
    "p/deeper.py": "X = 1",
    "p/late.py": "X = 1",
    "p/pack/__init__.py": "",
    "p/pack/inner.py": "from . import sibling\nFILES = ['c.txt']\n"
    "def two(): return sibling.X, open(__file__.replace('inner.py', 'c.txt')).read()",
    "p/pack/sibling.py": "X = 1",
    "p/pack/c.txt": "1",
    "p/a.txt": "1",
    "up.txt": "1",
    "data/b.txt": "1",
    "elsewhere/far.py": "X = 1",
}


@pytest.fixture
def project(monkeypatch):
    write(PROJECT)
    monkeypatch.syspath_prepend("elsewhere")
    return lambda: find(["p/mine.py"])["study_it"]


@pytest.mark.parametrize("name", [name for name, text in PROJECT.items() if text.endswith("1")])
def test_an_edit_to_any_part_changes_the_key_and_the_value(project, name):
    before = project()
    write({name: PROJECT[name].replace("1", "2")})
    after = project()
    assert plugin_fingerprint(before.plugin) != plugin_fingerprint(after.plugin)
    assert str(before()).count("1") == 8 and str(after()).count("2") == 1


def test_the_key_is_blind_to_places_comments_and_unused_files(project):
    before = plugin_fingerprint(project().plugin)
    write({"p/deeper.py": "X = 1  # one", "p/unused.py": "", "data/.DS_Store": ""})
    Path("p/mine.py").rename("p/ours.py")
    Path("p").rename("q")
    assert plugin_fingerprint(find(["q/ours.py"])["study_it"].plugin) == before


def test_a_declared_folder_is_held_to_any_depth_with_its_files_names():
    def listing():
        return study("return [path.name for path in Path('data/deep').iterdir()]", "FILES = ['data']")

    write({"data/deep/a.txt": "1"})
    before = listing()
    Path("data/deep/a.txt").rename("data/deep/b.txt")
    assert (before(), listing()()) == (["a.txt"], ["b.txt"])
    assert plugin_fingerprint(before.plugin) != plugin_fingerprint(listing().plugin)


def test_a_lone_file_has_the_fingerprint_of_its_syntax():
    assert plugin_fingerprint(study("return 1").plugin) == analyse(Path("mine.py").read_text()).fingerprint


def test_a_function_runs_where_its_files_are_not(project):
    sent, expected = pickle.dumps(project()), project()()
    for folder in "p", "data", "elsewhere":
        shutil.rmtree(folder)
    code = "import pickle, sys; print(pickle.load(sys.stdin.buffer)())"
    done = subprocess.run([sys.executable, "-c", code], input=sent, capture_output=True, check=True)
    assert done.stdout.decode().strip() == str(expected)


def test_helpers_of_one_name_stay_apart_and_leave_no_trace(monkeypatch):
    write({"a/helper.py": "X = 'a'", "b/helper.py": "X = 'b'"})
    a, b = (study("import helper; return lambda: __import__('helper').X", path=f"{x}/p.py") for x in "ab")
    monkeypatch.setitem(sys.modules, "helper", np)
    before = Path.cwd(), list(sys.path), list(sys.meta_path)
    assert [f()() for f in (a, b, a, b)] == list("abab")
    assert (Path.cwd(), sys.path, sys.meta_path) == before and sys.modules["helper"] is np


def test_a_folder_that_it_puts_on_the_path_is_carried(tmp_path):
    write({"lib/tool.py": "X = 1"})
    it = study("return tool.X", f"import sys; sys.path.insert(0, '{tmp_path}/lib'); import tool")
    write({"lib/tool.py": "X = 2"})
    assert it() == 1


UNDECLARED = [
    "open('w.txt').read()",
    "np.loadtxt('w' + '.txt')",
    "np.loadtxt(HERE + '/w.txt')",
    "(Path(__file__).parent / 'w.txt').read_text()",
    "np.loadtxt('w.txt') if Path('w.txt').exists() else 0",
    "[p.read_text() for p in Path().glob('*.txt')]",
    "import os; os.listdir(HERE)",
    "try: open(HERE + '/w.txt')\n    except Exception: pass",
    "import h5py; h5py.File(HERE + '/w.h5')",
    "import h5py; h5py.File('w.h5')",
    "import pyarrow.csv; pyarrow.csv.read_csv(HERE + '/w.txt')",
    "import sqlite3; sqlite3.connect(HERE + '/w.txt')",
    "__import__('to' + 'ol')",
    "import sys; sys.path.append(HERE + '/lib'); __import__('to' + 'ol')",
    "return lambda: open(HERE + '/w.txt')",
    "from concurrent.futures import ThreadPoolExecutor as T; T().submit(open, HERE + '/w.txt').result()",
]


@pytest.mark.parametrize("body", UNDECLARED)
def test_undeclared_use_is_refused_with_the_way_to_declare_it(body, tmp_path):
    write({"w.txt": "1", "w.h5": "", "lib/tool.py": ""})
    with pytest.raises(SweepError, match=r"FILES = \["):
        study(body, f"HERE = '{tmp_path}'")()()
    assert Path("w.txt").read_text() == "1"  # the guard has ended with the call


@pytest.mark.parametrize(
    "body",
    [
        "np.save('t.npy', [1]); return np.load('t.npy')[0]",
        "np.save(HERE + '/t.npy', [1]); return np.load(HERE + '/t.npy')[0]",
        "open(HERE + '/log', 'a').write('x'); return 1",
        "import tempfile\n    with tempfile.TemporaryDirectory() as t: Path(t, 'x').touch(); return 1",
        "from sklearn.datasets import load_iris; return load_iris().target[50]",
        "import numba; return numba.njit(lambda: 1)()",
        "import h5py\n    with h5py.File(HERE + '/t.h5', 'w') as f: f['x'] = 1\n"
        "    with h5py.File(HERE + '/t.h5') as f: return f['x'][()]",
    ],
)
def test_libraries_files_and_its_own_output_need_no_declaration(body, tmp_path):
    write({"log": ""})
    assert study(body, f"HERE = '{tmp_path}'")() == 1


def test_a_call_cannot_change_the_data_of_the_next():
    write({"w.txt": "1"})
    with pytest.raises(SweepError, match="writes to w"):
        study("open('w.txt', 'w')", "FILES = ['w.txt']")()


@pytest.mark.parametrize(
    ("top", "message"),
    [
        ("FILES = ['gone.txt']", "neither in"),
        ("FILES = [Path('w.h5')]", "not a path in quotes"),
        ("FILES = ['.']", "name the files"),
        ("FILES = ['{here}/w.h5']", "or a link to it"),
        ("import polars; polars.read_parquet('{here}/w.h5')", "or a link to it"),
        ("import broken", "broken.py, line 1 is not valid Python"),
        ("import statistics", "rename yours"),
        ("def estimator_it(): 0", r"must take \(data\)"),
        ("def study_it(): 0", "defined twice"),
    ],
)
def test_mistakes_are_refused_before_anything_runs(top, message, tmp_path):
    write({"w.h5": "", "broken.py": "def", "statistics.py": ""})
    with pytest.raises(SweepError, match=message):
        study("pass", top.format(here=tmp_path))


@pytest.mark.parametrize(
    ("top", "body", "uses"),
    [
        ("import mdlsweep as ms", "ms.fit_mdl().v", {"mdlsweep.fit_mdl"}),
        ("from mdlsweep import Network as N, check\ndef claim_it(c): check()", "N()", {"mdlsweep.Network"}),
        ("import mdlsweep\nif __name__ == '__main__': mdlsweep.run()", "'fit_mdl'  # fit_mdl", set()),
        ("import mdlsweep", "getattr(mdlsweep, 'x')", {"mdlsweep"}),
        ("from mdlsweep import *", "pass", {"mdlsweep"}),
    ],
)
def test_what_it_uses_of_mdlsweep_is_read_from_syntax(top, body, uses):
    assert study(body, top).plugin.uses == uses
