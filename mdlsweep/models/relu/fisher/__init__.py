"""The network's Fisher matrix J and its eigenvalues."""
