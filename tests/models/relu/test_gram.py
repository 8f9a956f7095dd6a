import numpy as np
import pytest

from mdlsweep.models.relu.gram import GramStream
from mdlsweep.models.relu.hidden_layer import units, weights
from tests.models import paper


@pytest.mark.parametrize(
    ("d", "m"), [(2, 1), (2, 4097), (3, 255), (4, 256), (5, 9001), (11, 700), (40, 301), (3, 500_000)]
)
def test_the_streamed_gram_matrix_is_that_of_the_weights(d, m):
    U = paper.refined(weights(d, m, 3))
    deviation = np.abs(U @ U.T - np.eye(len(U))).max()
    np.testing.assert_allclose(GramStream(d, 3).at(m), U @ U.T, rtol=0, atol=2e-6 * deviation)


def test_no_bit_of_a_gram_matrix_depends_on_the_widths_before_it():
    stream = GramStream(6, 1)
    for m in (3, 256, 300, 4999, 5000, 4900, 13_001, 700):
        assert np.array_equal(stream.at(m), GramStream(6, 1).at(m))


def test_a_failure_on_the_way_to_one_width_does_not_spoil_the_next(monkeypatch):
    def failing(d, seed, start, stop):
        if start > 0:
            raise MemoryError
        return units(d, seed, start, stop)

    stream = GramStream(4, 0)
    with monkeypatch.context() as patch, pytest.raises(MemoryError):
        patch.setattr("mdlsweep.models.relu.gram.units", failing)
        stream.at(10_000)
    assert np.array_equal(stream.at(20_000), GramStream(4, 0).at(20_000))
