"""What a cell of `gram` was computed from."""

from mdlsweep.studies.weights import replay_weights

replay = replay_weights
