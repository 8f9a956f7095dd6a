"""Penalised likelihood on the ReLU features, against the risk and confidence bounds of Barron's talk."""
