import numpy as np

from mdlsweep.numerics.running_gram import BLOCK, RunningGram

TABLE = np.random.default_rng(0).normal(size=(3 * BLOCK + 5, 4))
SIZES = [1, 7, BLOCK - 1, BLOCK, BLOCK + 1, 2 * BLOCK, len(TABLE)]


def rows(start, stop):
    return TABLE[start:stop]


def test_each_size_is_the_plain_sum_and_the_same_bits_in_any_order():
    running = RunningGram(rows, len(TABLE))
    for n in SIZES + SIZES[::-1]:
        np.testing.assert_allclose(running.at(n), TABLE[:n].T @ TABLE[:n], atol=1e-10)
        assert np.array_equal(running.at(n), RunningGram(rows, n).at(n))


def test_rising_sizes_read_each_row_once():
    read = []
    running = RunningGram(
        lambda start, stop: read.extend(range(start, stop)) or rows(start, stop), len(TABLE)
    )
    for n in SIZES:
        running.at(n)
    assert read == list(range(len(TABLE)))
