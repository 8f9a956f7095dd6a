"""Checking, tidying and replaying stored cells."""
