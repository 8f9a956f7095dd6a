"""Which method finds the eigenvalues of J. The solver and its cost model both ask here."""

from mdlsweep.theory.spectrum import directions


def matrix_free(d: int, m: int, count: int) -> bool:
    """Whether iteration can prove `count` eigenvalues, and is then quicker than LAPACK.

    The proof needs a ceiling on the other eigenvalues that lies below the D-th. At m = 6D it is about two
    thirds of the D-th, whatever d, and it falls as m grows. No such gap follows any later rank.
    """
    return count <= directions(d) and m >= max(200, 6 * directions(d))


def rank_count(d: int, m: int, ranks: int | str) -> int:
    """How many eigenvalues `ranks` asks for: `leading`, `all` or a number, and never more than J has."""
    return min(m, ranks if isinstance(ranks, int) else directions(d) if ranks == "leading" else m)
