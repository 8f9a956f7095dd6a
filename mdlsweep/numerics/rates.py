"""The seconds that one operation of each sort takes on one core of a typical processor.

A study predicts its time as counts of operations times these rates. The plan then corrects that prediction
by the times that the results folder has measured, so the rates need only be right in proportion.
"""

#: A floating-point operation in a large float64 matrix product. A multiply and an add are two.
PRODUCT = 2.6e-11
#: The same in float32.
SINGLE_PRODUCT = PRODUCT / 2
#: A floating-point operation in a LAPACK factorisation or eigensolver.
FACTORISATION = 5e-11
#: One array element read or written by a pass that is bound by memory.
ELEMENT = 1e-9
#: One random normal, logarithm, exponential or the like.
FUNCTION = 6e-9
#: One call of NumPy from Python, on small arrays.
CALL = 3e-6
