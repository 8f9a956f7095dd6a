"""Greedy fits over a ReLU dictionary, against the approximation bounds of Barron's talk."""
