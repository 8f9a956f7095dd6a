"""Over-fitted deep ReLU networks, against the confidence bound by their path norm."""
