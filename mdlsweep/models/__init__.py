"""The models that studies measure: the ReLU network, other features, linear designs, and Barron's."""
