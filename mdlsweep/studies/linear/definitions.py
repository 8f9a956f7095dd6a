"""A design as a config defines it."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, model_validator

from mdlsweep.studies.axes import not_negative
from mdlsweep.sweep.config.axes import whole
from mdlsweep.sweep.protocol import Settings

WIDEST = 1_000_000
SPECTRA = ("power_law", "exponential", "eigenvalues")
TABLE_KEYS = ("response", "ignore", "decimal", "missing", "standardize")


def _column(raw: Any) -> str:
    if isinstance(raw, bool) or not isinstance(raw, str | int) or not str(raw).strip():
        raise ValueError(f"{raw!r} is not a column's name or number; put a name in quotes")
    return str(raw)


def _listed(raw: Any) -> Any:
    return raw if isinstance(raw, list | tuple) else [raw]


Count = Annotated[int, BeforeValidator(whole(1, WIDEST))]
NotNegative = Annotated[float, BeforeValidator(not_negative(1e99))]
Column = Annotated[str, BeforeValidator(_column)]


class Definition(Settings):
    """A Gaussian design with one of three spectra, or a table."""

    m: Count | None = None
    power_law: NotNegative | None = None
    exponential: NotNegative | None = None
    eigenvalues: tuple[NotNegative, ...] | None = None

    table: str | None = None
    response: Column | None = None
    ignore: Annotated[tuple[Column, ...], BeforeValidator(_listed)] = ()
    decimal: Literal[".", ","] | None = None
    missing: Literal["refuse", "drop"] = "refuse"
    standardize: bool = True

    signal_rank: Count = 5

    @model_validator(mode="after")
    def _is_one_design(self) -> Self:
        given = [key for key in (*SPECTRA, "table") if getattr(self, key) is not None]
        if len(given) != 1:
            raise ValueError(f"a design needs exactly one of {', '.join(SPECTRA)} and table")
        if self.table is not None:
            if self.m is not None:
                raise ValueError("a table's m is its number of columns: leave m out")
            return self
        for key in TABLE_KEYS:
            if getattr(self, key) != Definition.model_fields[key].default:
                raise ValueError(f"{key} applies only to a table")
        if self.eigenvalues is None:
            if self.m is None:
                raise ValueError(f"{given[0]} needs m, the number of features")
        elif not any(self.eigenvalues):
            raise ValueError("eigenvalues needs a value above 0")
        elif self.m not in (None, len(self.eigenvalues)):
            raise ValueError(f"m is {self.m} but {len(self.eigenvalues)} eigenvalues are listed")
        return self
