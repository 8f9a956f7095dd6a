"""The paper's two-layer ReLU network."""
