"""Random features with any activation, a bias and other inputs, on a finite population."""

ACTIVATIONS = ("relu", "leaky_relu", "abs", "softplus", "gelu", "tanh")
INPUTS = ("gaussian", "uniform", "student")

#: The vectors that one pass over X multiplies, and the units whose features are made at a time.
BLOCK, TILE = 32, 64
