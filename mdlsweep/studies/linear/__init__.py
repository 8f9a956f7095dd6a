"""The risk of the two-stage code in general linear regression, beside its bounds (§III)."""

#: The targets. They are named here, apart from their code, so that planning stays light.
TARGETS = ("principal", "sphere", "tail", "response")
