"""The eigenvalues of the Fisher matrix beside their approximation (Theorem 3, Corollary 2)."""
