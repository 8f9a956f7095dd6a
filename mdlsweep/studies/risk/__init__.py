"""The risk of estimators of the network's output layer, beside its bounds (§IV)."""
