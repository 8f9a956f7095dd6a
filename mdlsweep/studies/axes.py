"""The axes that several kinds of study have."""

from mdlsweep.sweep.config.axes import Axis, real, whole

D = Axis("d", whole(2, 1000), "input dimension")
M = Axis("m", whole(1, infinite=True), "width of the hidden layer")
N = Axis("n", whole(1), "number of training examples")
ALPHA = Axis("alpha", real(1, 1e6), "weight of the code length")
SIGMA = Axis("sigma", real(1e-9, 1e9), "standard deviation of the noise", default=1)
SEED = Axis("seed", whole(0), "seed of the model and its target", count_key="seeds")
REPLICATE = Axis("replicate", whole(0), "draw of the training data", default=1, count_key="replicates")
DELTA = Axis("delta", real(0, 1), "probability that a confidence bound may fail", default=[0.01, 0.05, 0.2])
