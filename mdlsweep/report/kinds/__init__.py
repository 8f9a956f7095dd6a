"""What the report says about each kind of study: a module or package of the kind's name, which has

`claims(cube) -> list[Judgement]`
    From the helpers of `mdlsweep.report.judging.verdicts`.
`findings(cube) -> list[str]`
    A few sentences computed from the data. A run prints the verdicts and the first, so that one is short.
`FIGURES`
    A tuple of functions made by `mdlsweep.report.figures.drawing.figure`.
`beside(cube, cubes) -> Dataset`, optionally
    The cube, with variables from the sweep's other cubes, for findings and figures that compare studies.

A cube arrives as a Dataset in memory. Any axis may have one value, and any cell, or all, may be NaN.
"""
