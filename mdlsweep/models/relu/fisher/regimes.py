"""Which method suits a network's J. The methods and their cost models both ask here."""

from typing import Any

from mdlsweep.theory.spectrum import directions

#: Above `exact_width` the units are drawn again for each block of training inputs, so a block is this long.
STREAMED_INPUTS = 8192


def matrix_free(d: int, m: int, count: int) -> bool:
    """Whether iteration can prove `count` eigenvalues, and is then quicker than LAPACK.

    The proof needs a ceiling on the other eigenvalues that lies below the D-th. At m = 6D it is about two
    thirds of the D-th, whatever d, and it falls as m grows. No such gap follows any later rank.
    """
    return count <= directions(d) and m >= max(200, 6 * directions(d))


def nearly_orthonormal(d: int, m: int) -> bool:
    """Whether U's rows are so nearly orthonormal that float32 sums over them are as good as those over K."""
    return m > max(512, 12 * directions(d))


def single_is_enough(d: int, m: int) -> bool:
    """Whether a pass in float32 gives vJvᵀ and ‖PJP‖_F to about 1e-7.

    At small d the cosines are large, and so are R's entries beside vRvᵀ. Near m = D, ρ is small beside R.
    """
    return d > 4 and m > max(256, 4 * directions(d))


def rank_count(d: int, m: Any, ranks: int | str) -> int:
    """How many eigenvalues `ranks` asks for: `leading`, `all` or a number, and never more than J has."""
    return min(m, ranks if isinstance(ranks, int) else directions(d) if ranks == "leading" else m)
