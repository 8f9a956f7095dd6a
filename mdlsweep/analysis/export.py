"""Cubes as tidy tables, or as NetCDF."""

import itertools
import json
from collections.abc import Hashable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
import xarray as xr

from mdlsweep.analysis.cubes import DRAWS, cubes_of, derived_coordinates, first_draw
from mdlsweep.analysis.summary import summarise
from mdlsweep.errors import SweepError
from mdlsweep.files import replacing
from mdlsweep.statuses import STATUSES, reasons

FORMATS = ("csv", "parquet", "netcdf")
BLOCK_ROWS = 1 << 17
#: A spreadsheet takes text that starts with one of these for a formula.
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def export(tree: xr.DataTree, folder: Path, format: str = "csv", summary: bool = False) -> list[Path]:
    """Write each study to `folder`, whole or summarised over seeds, and return the files' paths.

    `<study>.csv` has a row for each cell. Variables along a further axis get a table of their own, such as
    `<study>.rank.csv`. Tables are written in blocks, so a lazy tree may be larger than memory.
    """
    if format not in FORMATS:
        raise SweepError(f"cannot export to {format!r}; choose from {', '.join(FORMATS)}")
    paths = []
    for study, cube in cubes_of(tree).items():
        stem = f"{study}.summary" if summary else study
        if format == "netcdf":
            paths.append(Path(folder, f"{stem}.nc"))
            content = summarise(cube, over=first_draw(cube)) if summary and first_draw(cube) else cube
            with replacing(paths[-1]) as aside:  # xarray reads `~` and `::` in a relative path
                content.drop_encoding().to_netcdf(aside.absolute(), engine="h5netcdf")
            continue
        for further, table in _tables(cube).items():
            paths.append(Path(folder, ".".join([stem, *further, format])))
            blocks = (_rows(block, bool(further), format) for block in _blocks(table, summary))
            with replacing(paths[-1]) as aside:
                _write(blocks, aside, format)
    return paths


def _tables(cube: xr.Dataset) -> dict[tuple[str, ...], xr.Dataset]:
    """The variables, grouped by the axes that they have besides a cell's."""
    groups: dict[tuple[str, ...], list[Hashable]] = {(): []}
    for name, variable in cube.data_vars.items():
        further = tuple(str(dim) for dim in variable.dims if dim not in cube.status.dims)
        groups.setdefault(further, []).append(name)
    groups[()].sort(key=lambda name: name != "status")  # so that the axes come in a cell's order
    return {further: cube[names] for further, names in groups.items()}


def _blocks(table: xr.Dataset, summary: bool) -> Iterator[xr.Dataset]:
    """Consecutive parts of a table, of about `BLOCK_ROWS` cells. A summary needs all seeds in each part."""
    dims = _dims(table)
    whole = [dim for dim in dims if summary and dim in DRAWS]
    room = max(1, BLOCK_ROWS // int(np.prod([table.sizes[dim] for dim in whole])))
    slices: dict[Hashable, list[slice]] = {}
    for dim in reversed([dim for dim in dims if dim not in whole]):
        step = min(room, table.sizes[dim])
        slices = {dim: [slice(start, start + step) for start in range(0, table.sizes[dim], step)], **slices}
        room //= step
    for part in itertools.product(*slices.values()):
        block = table.isel(dict(zip(slices, part, strict=True))).compute()
        yield _in_columns(summarise(block, over=first_draw(block)), dims) if whole else block


def _dims(table: xr.Dataset) -> list[Hashable]:
    widest_first = sorted(table.data_vars.values(), key=lambda variable: -variable.ndim)
    return list(dict.fromkeys(dim for variable in widest_first for dim in variable.dims))


def _in_columns(summary: xr.Dataset, dims: list[Hashable]) -> xr.Dataset:
    """A summary with `risk_mean`, `risk_se` and so on in place of the dimension `statistic`."""
    columns = {}
    for name, variable in summary.data_vars.items():
        if "statistic" not in variable.dims:
            columns[name] = variable
            continue
        for statistic in variable.statistic.values:
            column = variable.sel(statistic=statistic, drop=True)
            columns[f"{name}_{statistic}"] = column.astype(int) if statistic == "count" else column
    return xr.Dataset(columns, attrs=summary.attrs).transpose(*dims, missing_dims="ignore")


def _text(value: object, format: str) -> str:
    text = str(value)
    return f"'{text}" if format == "csv" and text.startswith(FORMULA_STARTS) else text


def _rows(block: xr.Dataset, padded: bool, format: str) -> pa.Table:
    sizes = {dim: block.sizes[dim] for dim in _dims(block)}
    axes = [*sizes, *derived_coordinates(block)]
    fields, columns = [], []
    for name in [*axes, *block.data_vars]:
        variable = block[name].variable.to_base_variable()
        if name == "status":
            variable = variable.copy(data=np.array(STATUSES, dtype=object)[variable.values])
        elif name == "reason":
            variable = reasons(block).variable
        values = variable.set_dims(sizes).values.ravel()
        if values.dtype.kind in "OUT":
            column = pa.array([_text(value, format) for value in values.tolist()], pa.string())
        else:
            column = pa.array(values, from_pandas=True)
        notes = {
            key: str(variable.attrs[key]) for key in ("long_name", "units", "source") if key in variable.attrs
        }
        fields.append(pa.field(_text(name, format), column.type, metadata=notes))
        columns.append(column)
    provenance = {"mdlsweep": json.dumps(block.attrs, default=str)}
    rows = pa.Table.from_arrays(columns, schema=pa.schema(fields, provenance))
    if padded:  # ranks past a cell's last are no observations
        rows = rows.filter(np.any([column.is_valid() for column in columns[len(axes) :]], axis=0))
    return rows


def _write(blocks: Iterator[pa.Table], path: Path, format: str) -> None:
    first = next(blocks)
    writer = pyarrow.csv.CSVWriter if format == "csv" else pyarrow.parquet.ParquetWriter
    # Given a name, Arrow would read `~` and `://` in it.
    with path.open("wb") as file, writer(file, first.schema) as rows:
        for block in itertools.chain([first], blocks):
            rows.write_table(block)
