"""Penalised likelihood on the ReLU features, against the risk and confidence bounds of Barron's talk."""

#: The penalties that choose among the leading rows of U. The others act on all m weights.
NESTED = ("bic", "fisher")
WITHOUT_TAU = ("l1", "bic")
