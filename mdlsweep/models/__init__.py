"""The ReLU network, linear designs, targets and random streams."""
