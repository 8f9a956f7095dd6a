"""What the figures of all kinds share: their style, and their files."""
