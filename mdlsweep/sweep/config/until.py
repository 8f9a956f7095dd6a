"""Seeds to a stated precision: `seeds: {until: {risk: 0.05}, min: 16, max: 1000}`."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, model_validator

from mdlsweep.sweep.config.axes import MAX_COUNT, real, suggest, whole
from mdlsweep.sweep.protocol import Kind, Settings

Count = Annotated[int, BeforeValidator(whole(2, MAX_COUNT))]


def _precisions(raw: Any) -> Any:
    if not isinstance(raw, Mapping) or not raw:
        raise ValueError("give each variable with its precision, as in {risk: 0.05}")
    return dict(sorted(raw.items(), key=str))


class Until(Settings):
    #: For each variable, how near the ends of its 95% interval must be: as a share of a mean, or for a
    #: probability as a difference.
    until: Annotated[dict[str, Annotated[float, BeforeValidator(real(0, 1))]], BeforeValidator(_precisions)]
    min: Count = 16
    max: Count = 1000

    @model_validator(mode="before")
    @classmethod
    def _fit_defaults(cls, raw: Any) -> Any:
        """A limit that is left out gives way to the one that is given."""
        if "max" in raw and "min" not in raw:
            return {**raw, "min": min(16, whole(2, MAX_COUNT)(raw["max"]))}
        if "min" in raw and "max" not in raw:
            return {**raw, "max": max(1000, whole(2, MAX_COUNT)(raw["min"]))}
        return raw

    @model_validator(mode="after")
    def _is_ordered(self) -> Self:
        if self.min > self.max:
            raise ValueError(f"min, {self.min:,}, is above max, {self.max:,}")
        return self

    @staticmethod
    def is_written(raw: Any) -> bool:
        return isinstance(raw, Mapping) and not raw.keys().isdisjoint(Until.model_fields)

    def check(self, kind: Kind) -> None:
        """Refuse a variable that more seeds would not make more precise."""
        variables = kind.variables
        random = [name for name in variables if "seed" in variables[name].dims or f"{name}_low" in variables]
        for name in self.until if variables or kind.returns is not None else ():
            if name in variables and name not in random:
                raise ValueError(f"until: {name} does not vary with the seed")
            if name not in (known := random or list(kind.returns or ())):
                raise ValueError(f"until: unknown variable {name[:70]!r}; {suggest(name, known)}")
