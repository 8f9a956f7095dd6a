"""Claims, figures and the page. Everything here reads only cubes, and users' `claim_` functions."""
