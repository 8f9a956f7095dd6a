"""Bayes prediction on the ReLU features, against the resolvability bounds of Barron's talk."""

#: Beyond this σ, risks are small enough to need sums that keep their relative accuracy.
LARGE_NOISE = 100
