"""The axes and settings of any regression study, and what its cells depend on. Planning imports this."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from mdlsweep.errors import SweepError
from mdlsweep.estimators.catalogue import CATALOGUE, USERS, Entry
from mdlsweep.estimators.search.budget import DEFAULT_NODES
from mdlsweep.plugins import Function, find
from mdlsweep.studies.axes import ALPHA, REPLICATE, SEED, SIGMA, N, Whole
from mdlsweep.sweep.config.axes import Axis, name, suggest
from mdlsweep.sweep.protocol import Recipe, StudySettings

TARGET = Axis("target", name, "true function", default="principal")
ESTIMATOR = Axis("estimator", name, "estimator of the output layer", default="mdl")

#: The axes that follow a model's own.
AXES = (N, ALPHA, SIGMA, TARGET, ESTIMATOR, SEED, REPLICATE)
#: In this order one sample is held at a time, one pass serves every n, and one fit of a baseline every α.
SHARED = ("replicate", "n", "target", "sigma", "estimator", "alpha")


class RegressionSettings(StudySettings):
    #: The most nodes that one search may visit.
    search_nodes: Whole = DEFAULT_NODES


@dataclass(frozen=True)
class Labels:
    """The labels that a kind's axes take: the built-in ones, and those that users' functions add."""

    #: Whether the model is the ReLU network, which some built-in estimators need.
    network: bool
    #: The built-in labels of each other axis that users may extend, with functions `<axis>_<label>`.
    others: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def _functions(self, axis: str, settings: RegressionSettings) -> dict[str, Function]:
        """The users' functions for an axis, by label."""
        sorts, built_in = (USERS, CATALOGUE) if axis == "estimator" else ((axis,), self.others[axis])
        found: dict[str, Function] = {}
        for function in find(settings.plugins).values():
            rival = found.get(label := function.label)
            if function.sort not in sorts:
                continue
            if not function.callable_as_sort:  # it may be a helper, such as code_length(theta)
                found.setdefault(label, function)
            elif label in built_in:
                raise SweepError(
                    f"plugins: {function.path} defines {function.name}, but {label!r} is built in; rename it"
                )
            elif rival and rival.callable_as_sort:
                raise SweepError(f"plugins: {rival.name} and {function.name} have one label; rename one")
            else:
                found[label] = function
        return {label: function for label, function in found.items() if label not in built_in}

    def _built_in(self, axis: str) -> Sequence[str]:
        if axis != "estimator":
            return self.others[axis]
        return [label for label, entry in CATALOGUE.items() if self.network or not entry.needs_network]

    def function(self, axis: str, label: str, settings: RegressionSettings) -> Function | None:
        """The user's function that a label stands for, or None if it is built in."""
        if label in (built_in := self._built_in(axis)):
            return None
        functions = self._functions(axis, settings)
        if label in functions:
            functions[label].check()
            return functions[label]
        known = [*built_in, *(label for label, each in functions.items() if each.callable_as_sort)]
        if axis == "estimator" and label in CATALOGUE:
            raise SweepError(f"estimator {label!r} is for the network only; choose from {', '.join(known)}")
        raise SweepError(f"{axis} {label!r} is unknown; {suggest(label, known)}")

    def entry(self, label: str, settings: RegressionSettings) -> Entry:
        """What planning knows of an estimator."""
        function = self.function("estimator", label, settings)
        return USERS[function.sort] if function else CATALOGUE[label]

    def identity(self, axis: str, label: str, settings: RegressionSettings) -> str:
        """For `Kind.identity`. It refuses a bad plugin file, even if no label comes from it."""
        if axis == "estimator" or axis in self.others:
            self._functions(axis, settings)
        return label

    def recipe(self, point: Mapping[str, Any], settings: RegressionSettings) -> Recipe:
        """The part of a cell's recipe that its estimator and its other labels decide."""
        label = point["estimator"]
        others = [self.function(axis, point[axis], settings) for axis in self.others]
        function = self.function("estimator", label, settings)
        entry = USERS[function.sort] if function else CATALOGUE[label]
        coded = entry.sort == "TwoStage"
        # What runs a user's estimator of all m weights is part of the core.
        method = f"estimator {label}" if not function else "users' codes" if coded else None
        functions = tuple(filter(None, (function, *others)))
        # Planning cannot tell which cells a user's function will call undefined.
        may_raise = any("mdlsweep.cells.Undefined" in each.plugin.uses for each in functions)
        return Recipe(
            {"search_nodes": settings.search_nodes} if coded else {},
            ({method: (entry.module,)} if method else {}) | partly_defined(may_raise),
            functions,
        )

    def inputs(self, settings: RegressionSettings) -> dict[str, Any]:
        """Under `estimators`, the arguments of `interface.load` by label; and other functions by name."""
        users = self._functions("estimator", settings)
        estimators = {label: (entry.module, label) for label, entry in CATALOGUE.items()}
        return {
            "estimators": estimators | {label: (USERS[f.sort].module, f) for label, f in users.items()},
            **{f.name: f for axis in self.others for f in self._functions(axis, settings).values()},
        }


def extended(
    recipe: Recipe, settings: Mapping[str, Any], methods: Mapping[str, tuple[str, ...]] | None = None
) -> Recipe:
    """A recipe with its model's settings and methods added."""
    return Recipe({**settings, **recipe.settings}, {**(methods or {}), **recipe.methods}, recipe.functions)


def small_noise(
    point: Mapping[str, Any], recipe: Recipe, trace: float, most: float
) -> dict[str, tuple[str, ...]]:
    """The method of a cell whose code may fit its sample so closely that `small_noise.refit` is needed.

    `trace` is at least Σμ over the coded directions. They can interpolate only samples with n ≤ `most`.
    """
    close = "search_nodes" in recipe.settings and point["n"] <= most and point["sigma"] ** 2 < 1e-6 * trace
    return {"small noise": ("mdlsweep.studies.regression.small_noise",)} if close else {}


def partly_defined(undefined: bool) -> dict[str, tuple[str, ...]]:
    """The method of a cell that may be undefined, and then stores only the values that exist all the same."""
    return {"partly defined regression": ("mdlsweep.studies.regression.fits",)} if undefined else {}
