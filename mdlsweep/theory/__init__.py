"""The closed forms. They broadcast over NumPy arrays and xarray DataArrays, which keep their labels."""

from mdlsweep.theory.bounds import bound_code as bound_code
from mdlsweep.theory.bounds import bound_misspecification as bound_misspecification
from mdlsweep.theory.bounds import bound_sharp as bound_sharp
from mdlsweep.theory.bounds import bound_tail as bound_tail
from mdlsweep.theory.bounds import discrepancy_floor as discrepancy_floor
from mdlsweep.theory.bounds import worst_null_risk as worst_null_risk
from mdlsweep.theory.concentration import assumption1_bound_sharp as assumption1_bound_sharp
from mdlsweep.theory.concentration import assumption1_width_sharp as assumption1_width_sharp
from mdlsweep.theory.concentration import lemma1_bound as lemma1_bound
from mdlsweep.theory.concentration import lemma1_constant as lemma1_constant
from mdlsweep.theory.concentration import lemma1_width as lemma1_width
from mdlsweep.theory.concentration import lemma2_bound as lemma2_bound
from mdlsweep.theory.concentration import lemma2_constant as lemma2_constant
from mdlsweep.theory.concentration import lemma2_width as lemma2_width
from mdlsweep.theory.concentration import lemma3_bound as lemma3_bound
from mdlsweep.theory.concentration import lemma3_width as lemma3_width
from mdlsweep.theory.concentration import mean_square_deviation as mean_square_deviation
from mdlsweep.theory.spectrum import APPROX_SHARE as APPROX_SHARE
from mdlsweep.theory.spectrum import approx_eigenvalue as approx_eigenvalue
from mdlsweep.theory.spectrum import approx_eigenvalues as approx_eigenvalues
from mdlsweep.theory.spectrum import degree_at_rank as degree_at_rank
from mdlsweep.theory.spectrum import directions as directions
from mdlsweep.theory.spectrum import limit_eigenvalue as limit_eigenvalue
from mdlsweep.theory.spectrum import limit_eigenvalue_at_rank as limit_eigenvalue_at_rank
from mdlsweep.theory.spectrum import limit_share as limit_share
from mdlsweep.theory.spectrum import multiplicity as multiplicity
