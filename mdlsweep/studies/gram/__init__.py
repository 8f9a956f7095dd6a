"""How nearly orthonormal the vectors of Corollary 2 are (Lemmas 1 to 3, Assumption 1)."""
