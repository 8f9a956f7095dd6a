"""Bayes prediction on the ReLU features, against the resolvability bounds of Barron's talk."""
