"""The designs of general linear regression: Gaussian ones, and users' tables."""
