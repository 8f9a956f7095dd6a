"""Estimators without a code, with which the MDL estimators are compared."""
