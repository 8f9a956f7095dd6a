"""The risk of the two-stage code in general linear regression, beside its bounds (§III)."""
