import os
import subprocess
import sys
from pathlib import Path

import pytest

from mdlsweep.numerics import compiling

FOLDER = Path(compiling.__file__).parent


@pytest.mark.parametrize("bits", sorted({128, 256, 512} - {compiling.VECTOR_BITS}))
def test_every_vector_kernel_is_right_at_the_widths_of_other_processors(bits):
    users = [path for path in FOLDER.glob("*.py") if "numerics.vectors import" in path.read_text()]
    tests = [
        str(Path(__file__).with_name(f"test_{path.name}"))
        for path in users
        if path.stem not in compiling.SHARED
    ]
    assert len(tests) >= 4
    script = (
        "import sys, pytest; from mdlsweep.numerics import vectors\n"
        f"assert vectors.lanes('float32') == {bits // 32}\n"
        f"sys.exit(pytest.main(['-q', '-p', 'no:cacheprovider', *{tests}]))"
    )
    environment = os.environ | {"MDLSWEEP_VECTOR_BITS": str(bits)}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)
