"""The estimators of Barron's talk."""
