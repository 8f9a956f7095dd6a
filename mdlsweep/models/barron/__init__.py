"""The models of Barron's talk."""
