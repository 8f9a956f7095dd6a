"""The risk of the two-stage code with other activations, a bias and other inputs, at any width."""
