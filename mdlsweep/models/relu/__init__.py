"""The paper's two-layer ReLU network."""

#: The built-in targets. They are named here, apart from their code, so that planning stays light.
TARGETS = ("principal", "sphere", "tail", "misspecified")
