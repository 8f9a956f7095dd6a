"""A study whose values are known, and whose cells can be counted, slowed and broken from outside."""
