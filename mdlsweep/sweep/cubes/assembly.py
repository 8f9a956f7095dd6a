"""A cube: a study's stored cells on labelled axes, with what is derived from them."""

import json
from typing import Any

import numpy as np
import xarray as xr

from mdlsweep.errors import SweepError
from mdlsweep.statuses import FAILED, MISSING, SKIPPED, encode_reasons
from mdlsweep.sweep.config.axes import spell_value
from mdlsweep.sweep.config.studies import StudyConfig
from mdlsweep.sweep.cubes.integrity import spell_checksum
from mdlsweep.sweep.cubes.stored import Stored, read_stored
from mdlsweep.sweep.keys.fingerprint import digest
from mdlsweep.sweep.keys.study import Study
from mdlsweep.sweep.protocol import TOLERANCE, Variable
from mdlsweep.sweep.store.folder import FORMAT_VERSION, Folder

SHOWN_FAILURES = 20


def _constant_along(name: str, values: xr.Variable, dims: list[Any], config: StudyConfig) -> xr.Variable:
    """A variable without dimensions that it does not declare. The values that exist along them must agree."""
    high, low = values.reduce(np.fmax.reduce, dims), values.reduce(np.fmin.reduce, dims)
    if high.equals(low):
        return high
    # The cells may come from several machines. What is derived inherits the errors of all that is stored.
    kind = config.kind
    stored = [name] if name in (*kind.scalars, *kind.vectors) else list(kind.tolerances)
    stated = [kind.tolerances[column] for column in stored if column in kind.tolerances]
    relative, absolute = np.max([TOLERANCE, *stated], axis=0)
    agree = np.isclose(low.values, high.values, relative, absolute, equal_nan=True)
    if not agree.all():
        gaps = {dim: (values.reduce(np.fmax.reduce, dim) - values).fillna(0).max().item() for dim in dims}
        raise SweepError(
            f"studies.{config.name}: {name} is declared not to depend on {max(gaps, key=gaps.__getitem__)}, "
            f"but goes from {low.values[~agree][0]:.9g} to {high.values[~agree][0]:.9g} along it"
        )
    return high


def _widened(variable: Variable, stored: xr.Dataset) -> Variable:
    if variable.wider and stored[variable.wider[0]].count():
        return variable._replace(dims=variable.wider[1])
    return variable


def _declared(
    name: str, values: xr.Variable, variable: Variable, config: StudyConfig, axes: dict[str, xr.Variable]
) -> xr.Variable:
    """A derived array on the dimensions that its variable declares, and those that they are relative to."""
    declared = list(variable.dims)
    if not set(span := config.span(declared)) <= set(declared):
        declared = [*span, *(axis for axis in declared if axis not in span)]
    sizes = {dim: len(axes[dim]) for dim in map(config.dim, declared)}
    if surplus := [dim for dim in values.dims if dim not in sizes]:
        values = _constant_along(name, values, surplus, config)
    values = values.set_dims(sizes)
    attributes = {"long_name": variable.long_name, "units": variable.units, "source": variable.source}
    return xr.Variable(values.dims, np.array(values.values, copy=None, order="C"), attributes)


def _attributes(study: Study, stored: Stored) -> dict[str, Any]:
    failed = np.argwhere(stored.status == FAILED)[:SHOWN_FAILURES]
    failures = [
        {
            "cell": {axis: spell_value(value) for axis, value in study.point(index).items()},
            "traceback": stored.notes[tuple(index)],
        }
        for index in failed
    ]
    names = sorted({name for environment in stored.environments for name in environment})
    recipes, until = study.keys.recipes.values(), study.config.until
    libraries = {
        name: ", ".join(sorted({e[name] for e in stored.environments if name in e})) for name in names
    }
    return {
        "format_version": FORMAT_VERSION,
        "kind": study.config.kind_name,
        "config": json.dumps({"studies": {study.name: study.keys.config}}),
        "code_fingerprint": digest(sorted({digest([r.get("methods"), r["sources"]]) for r in recipes})),
        "libraries": json.dumps(libraries),
        "digest": study.keys.digest,
        "store_checksum": spell_checksum(stored.checksum),
        "unfinished_cells": int(np.isin(stored.status, (MISSING, FAILED)).sum()),
        "adopted": json.dumps(
            [json.loads(text) | {"cells": n} for text, n in sorted(stored.adopted.items())]
        ),
        "failures": json.dumps(failures),
    } | ({"until": until.model_dump_json(), "at_max": json.dumps(stored.at_max())} if until else {})


def _skipped(status: xr.Variable, variables: list[xr.Variable]) -> dict[str, xr.Variable]:
    """Coordinates that tell a summary which seeds a point did not need.

    A coordinate follows only the variables that have all its dimensions, so each set of them gets one.
    """
    point = tuple(dim for dim in status.dims if dim != "replicate")
    found = {}
    for dims in {
        tuple(dim for dim in point if dim in each.dims) for each in variables if "seed" in each.dims
    }:
        name = "skipped" if dims == point else "_".join(["skipped", *map(str, dims)])
        found[name] = (status == SKIPPED).all([dim for dim in status.dims if dim not in dims])
        found[name].attrs = {"long_name": "whether the grid point did not need this seed"}
    return dict(sorted(found.items()))


def assemble(study: Study, folder: Folder) -> xr.Dataset:
    """The cube of whatever the store holds of a study."""
    config, dims = study.config, study.config.dims
    stored = read_stored(study, folder)
    if config.until:
        stored.skip_unwanted()
    dataset = stored.dataset()
    derived, status = stored.derive(dataset), dataset["status"].variable
    used = {str(name): axis.variable for name, axis in dataset.coords.items() if axis.size}
    variables = {
        name: _declared(name, derived[name].variable, _widened(variable, dataset), config, used)
        for name, variable in config.kind.variables.items()
        if used.keys() >= set(variable.dims)
    }
    if not config.kind.variables:  # whatever a user's function returned
        variables = {str(name): derived[name].variable for name in derived}
        used |= {str(name): axis.variable for name, axis in derived.coords.items()}
    if config.until:
        used |= _skipped(status, [status, *variables.values()])
    attributes = _attributes(study, stored)
    failed = stored.status == FAILED
    stored.notes[failed] = [traceback.strip().split("\n")[-1] for traceback in stored.notes[failed]]
    reason = encode_reasons(xr.Variable(dims, stored.notes))
    return xr.Dataset({**variables, "status": status, "reason": reason}, used, attributes)
