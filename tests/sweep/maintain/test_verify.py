import json
import shlex
from pathlib import Path

import numpy as np
import pytest
from llvmlite.binding import get_host_cpu_name

import mdlsweep
from mdlsweep.sweep.store.records import Cells
from mdlsweep.sweep.store.segments import add_segment, segments
from tests.support import sweep
from tests.sweep.maintain.commands import command

RISK = {"d": 2, "m": [9, 12], "n": 5, "alpha": 2, "seeds": 3}
DEEP = {"d": 2, "n": 5, "width": 2, "depth": 1, "epochs": 2, "test_points": 4, "seeds": 2}


def run(studies):
    Path("s.yaml").write_text(json.dumps({"results": "results", "studies": studies}))
    return sweep(studies, results="results")


def rewrite(name, factor, **environment):
    """Make the store as another machine might have written it."""
    for segment in segments(Path("results/store")):
        for cells in list(segment.chunks()):
            rows = cells.rows.copy()
            rows["scalars"][:, segment.header["layout"]["scalars"].index(name)] *= factor
            header = segment.header | {"environment": segment.header["environment"] | environment}
            add_segment(
                segment.path.parent, segment.path.stem, header, Cells(rows, cells.vectors, cells.notes)
            )


def test_the_named_command_recomputes_all_that_shares_the_cause_and_no_more(monkeypatch):
    monkeypatch.setattr("mdlsweep.workflow.driver.build_report", lambda *_, **__: None)
    Path("mine.py").write_text(
        "import os\ndef estimator_odd(data): return data.weights[0] * float(os.environ['SCALE'])"
    )
    study = RISK | {"plugins": "mine.py", "estimator": ["mdl", "odd"]}
    monkeypatch.setenv("SCALE", "1")
    run({"risk": study | {"n": [5, 6]}})
    before = run({"risk": study})
    monkeypatch.setenv("SCALE", "2")
    said = command("verify", "s.yaml", "--at", "estimator=odd,m=9,seed=1", fails=True)
    program, *words = shlex.split(said.splitlines()[-1])
    assert program == "mdlsweep" and "Moved 12 cells" in command(*words)
    after, fresh = mdlsweep.load("results")["risk"], sweep({"risk": study})["risk"]
    np.testing.assert_array_equal(after.risk, fresh.risk)
    assert (after.risk != before["risk"].risk).sum() == 6
    assert "12 agree (12 bit for bit)" in command("verify", "results")
    assert (
        mdlsweep.plan({"results": "results", "studies": {"risk": study | {"n": 6}}})["studies"]["risk"][
            "todo"
        ]
        == 6
    )


def test_last_bits_count_only_within_one_environment():
    run({"risk": RISK})
    rewrite("kl", 1 + 1e-14)
    assert "kl was" in command("verify", "s.yaml", fails=True)
    (processor,) = {
        s.header["environment"]["processor"] for s in segments(Path("results/store")) if list(s.chunks())
    }
    assert get_host_cpu_name() in processor
    rewrite("kl", 1, processor=processor.replace(get_host_cpu_name(), "another"))
    assert "6 agree (0 bit for bit)" in command("verify", "s.yaml")
    rewrite("kl", 1.001)
    assert "--repair" in command("verify", "s.yaml", fails=True)


def test_chaotic_training_elsewhere_is_no_alarm_but_its_data_are_checked():
    run({"deep": DEEP})
    rewrite("loss", 1.3)
    assert "loss was" in command("verify", "s.yaml", fails=True)
    rewrite("loss", 1, processor="another")
    assert "2 were trained on another processor" in command("verify", "s.yaml")
    rewrite("null_loss", 1.3)
    command("verify", "s.yaml", fails=True)


def test_named_cells_are_checked_in_every_study_that_has_them():
    run({"risk": RISK | {"m": {"per_D": [2, 4]}}, "gram": {"d": 2, "m": 10, "seeds": 2}})
    for at, counts in {"d=2,m=1e1,seed=0": [1, 1], "m_per_D=4": [3], " n = 5 ,estimator=mdl": [6]}.items():
        assert [
            int(line.split()[2]) for line in command("verify", "results", "--at", at).splitlines()
        ] == counts


@pytest.mark.parametrize(
    ("at", "message"),
    [
        ("m=7", "no cell is stored at m=7"),
        ("sed=0", "no axis 'sed'"),
        ("m", "one value for each"),
        ("m=x", "no cell is stored at m=x"),
    ],
)
def test_a_bad_place_is_named(at, message):
    run({"gram": {"d": 2, "m": 10, "seeds": 1}})
    assert message in command("verify", "results", "--at", at, fails=True)
