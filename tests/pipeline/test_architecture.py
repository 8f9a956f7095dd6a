import re

import numpy as np

import mdlsweep
from tests.pipeline.project import CHECKOUT


def test_the_manuals_new_kind_runs_to_its_report(project):
    manual = (CHECKOUT / "docs/architecture.md").read_text(encoding="utf-8")
    _, *parts = re.split(r"# (studies/\S+)\n", re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1])
    (project.root / "mdlsweep/studies/longest").mkdir()
    for name, text in [("studies/longest/__init__.py", ""), *zip(parts[::2], parts[1::2], strict=True)]:
        (project.root / "mdlsweep" / name).write_text(text, encoding="utf-8")
    project.write({"studies": {"longest": {"d": 3, "m": [10, 40], "seeds": 2}}})
    project.python("-c", "import mdlsweep; mdlsweep.run('sweep.yaml', cores=1)")
    expected = np.sqrt(40 * (mdlsweep.Network(3, 40, 1).W ** 2).sum(axis=0).max())
    np.testing.assert_allclose(project.cube("longest")["scaled"].sel(m=40, seed=1), expected)
    assert list((project.results / "figures/longest").glob("*.png"))
