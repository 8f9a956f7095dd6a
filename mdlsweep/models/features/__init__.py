"""Random features with any activation, a bias and other inputs, on a finite population."""

ACTIVATIONS = ("relu", "leaky_relu", "abs", "softplus", "gelu", "tanh")
INPUTS = ("gaussian", "uniform", "student")
