"""The names of the network's built-in targets, apart from their code so that planning stays light."""

TARGETS = ("principal", "sphere", "tail", "misspecified")
