"""report.html: one offline file with a sweep's verdicts, findings, explorer, figures and provenance."""

import base64
import json
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import jinja2
import joblib
import xarray as xr
import yaml
from bokeh.resources import Resources

from mdlsweep import __version__
from mdlsweep.analysis.cubes import DRAWS, cubes_of, show
from mdlsweep.files import replacing
from mdlsweep.plugins import Function
from mdlsweep.report.explorer import MOST_POINTS, explorable, shown_variables
from mdlsweep.report.figures.drawing import COLOURS
from mdlsweep.report.figures.files import Picture, file_name, render, save_all
from mdlsweep.report.figures.general import curves, evidence, general_figures
from mdlsweep.report.judging import verdicts
from mdlsweep.report.judging.claims import Claim, Result, Source, judged, users_check
from mdlsweep.report.judging.results import (
    WHOSE,
    Entry,
    answer,
    built_in_results,
    entries,
    users_result,
    why_untested,
)
from mdlsweep.report.kinds import report_of
from mdlsweep.report.slices import unless_stated
from mdlsweep.report.troubles import Trouble, short_of_precision, troubles
from mdlsweep.report.wording import counted, named, number, ratio, symbol

PAGE, FINDINGS, FIGURES = "report.html", "findings.json", "figures"
#: The results of users' claims, for a report that may not run their code.
KEPT = "claims.json"
#: How many of a study's findings a run prints, and how many variables of a user's study get a figure.
HEADLINES, MOST_DRAWN = 2, 6
#: A further process pays for its start once it has about this many figures to draw.
FIGURES_PER_PROCESS = 16

Claims = Mapping[str, Sequence[Function]]


@dataclass(frozen=True)
class Section:
    """What the page says about one study."""

    name: str
    findings: list[str]
    results: list[Result]
    troubles: list[Trouble]
    short_of_precision: list[str]
    explorable: dict[str, Any]

    @property
    def headlines(self) -> list[str]:
        """The few sentences that a run prints."""
        lines = self.findings[:HEADLINES]
        states: Counter[str] = Counter()
        for trouble in self.troubles:
            states[trouble.state.replace("unproved", "not proved optimal")] += trouble.count
        if states:
            lines.append(f"Cells: {', '.join(f'{count:,} {state}' for state, count in states.items())}.")
        if points := self.short_of_precision:
            more = f"; and {len(points) - 3:,} more" if len(points) > 3 else ""
            lines.append(
                f"The most seeds allowed did not give the precision at {'; '.join(points[:3])}{more}."
            )
        return lines


def _section(name: str, cube: xr.Dataset, most_points: int) -> Section:
    report = report_of(cube)
    return Section(
        name,
        report.findings(cube),
        built_in_results(name, cube),
        troubles(cube),
        short_of_precision(cube),
        explorable(cube, report, most_points),
    )


def _drawings(study: str, cube: xr.Dataset) -> Iterable[Any]:
    """The calls that draw a study's figures."""
    report = report_of(cube)
    for plot in report.figures:
        if plot.has_a_curve(cube):
            yield joblib.delayed(render)(partial(plot.draw_on, cube), f"{study}/{plot.name}", plot.caption)
    variables = shown_variables(cube, report)[:MOST_DRAWN]
    chosen = general_figures(cube, variables, each=not report.figures)
    for name, arguments in zip(_distinct(chosen), chosen.values(), strict=True):
        yield joblib.delayed(render)(
            partial(curves.draw_on, cube, **arguments), f"{study}/{name}", curves.caption
        )


def _distinct(texts: Iterable[str]) -> list[str]:
    """Names for files and links, which differ even where case does not count."""
    seen: Counter[str] = Counter()
    names = []
    for name in map(file_name, texts):
        seen[name.lower()] += 1
        names.append(name if seen[name.lower()] == 1 else f"{name}__{seen[name.lower()]}")
    return names


def _users_results(cubes: Mapping[str, xr.Dataset], claims: Claims | None, path: Path) -> list[Result]:
    """Judge users' claims and keep the results. Without `claims`, read those that were kept."""
    marks = {
        name: [cube.attrs.get("digest"), cube.attrs.get("store_checksum")] for name, cube in cubes.items()
    }
    if claims is not None:
        checks = [(name, users_check(function)) for name in cubes for function in claims.get(name, ())]
        results = [result for name, check in checks for result in judged(name, cubes[name], check)]
        if results:
            _write(path, json.dumps({"cubes": marks, "results": list(map(asdict, results))}))
        else:
            path.unlink(missing_ok=True)
        return results
    try:
        kept = json.loads(path.read_bytes())
        results = [users_result(row) for row in kept["results"] if row["study"] in cubes]
        stale = "its cube has changed since it was judged; build the report with --trust"
        return [
            each
            if kept["cubes"][each.study] == marks[each.study]
            else Result(each.study, each.claim, error=stale)
            for each in results
        ]
    except FileNotFoundError:
        return []
    except (ValueError, LookupError, TypeError):
        damaged = f"{KEPT} is damaged; build the report with --trust"
        return [Result("", Claim("Your claims", "", Source.USER), error=damaged)]


def _config(tree: xr.DataTree, cubes: Mapping[str, xr.Dataset]) -> str:
    """The whole config as YAML, ready to run."""
    if "config" in tree.attrs:
        config = json.loads(tree.attrs["config"])
    else:
        studies = {
            name: json.loads(cube.attrs["config"])["studies"].popitem()[1] for name, cube in cubes.items()
        }
        config = {"studies": studies}
    return yaml.safe_dump(config, sort_keys=False, default_flow_style=None, allow_unicode=True)


def _grid(cube: xr.Dataset) -> str:
    """A study's axes in a line."""
    axes = []
    for dim in map(str, cube.status.dims):
        labels = list(map(show, cube[dim].values.tolist()))
        if dim in DRAWS:
            axes.append("up to " * (dim == "seed" and "until" in cube.attrs) + counted(len(labels), dim))
        elif len(labels) > 8:
            axes.append(f"{symbol(dim)}: {len(labels):,} values from {labels[0]} to {labels[-1]}")
        else:
            axes.append(f"{symbol(dim)}: {' | '.join(labels)}")
    return "; ".join(axes)


def _slack(result: Result) -> str:
    write = ratio if "÷" in result.slack_is else number
    least, median, most = (write(value, 3) for value in result.slack)
    return "" if math.isnan(result.slack[1]) else median if least == most else f"{median} ({least} to {most})"


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("mdlsweep.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.filters.update(
        base64=lambda content: base64.b64encode(content).decode(),
        counted=counted,
        from_json=json.loads,
        grid=_grid,
        named=named,
        show=show,
        slack=_slack,
        why_untested=why_untested,
    )
    return environment.get_template("report.html.jinja")


def _findings(
    groups: Mapping[Source, list[Entry]], sections: list[Section], usual: str
) -> list[dict[str, str]]:
    """What a run prints: each source's claims, then each study's headlines."""
    rows = []
    for source, group in groups.items():
        lines = [answer(source, group), *(f"{entry.claim.heading}: {entry.tally}." for entry in group)]
        rows += [(f"{WHOSE[source]} claims", line) for line in lines]
    rows += [(section.name, line) for section in sections for line in section.headlines]
    return [{"study": study, "finding": line} for study, line in [*rows, ("(all)", usual)] if line]


def _write(path: Path, text: str) -> None:
    with replacing(path) as aside:
        aside.write_text(text, encoding="utf-8", errors="replace")


def write_report(tree: xr.DataTree, folder: Path, *, claims: Claims | None = None, cores: int = 1) -> Path:
    """Write report.html, findings.json and figures/<study>/ in `folder`, and return the page's path.

    claims: each study's `claim_<name>` functions. None runs no code of users', and shows the kept results.
    """
    folder = Path(folder)
    stored = {name: cube.compute() for name, cube in cubes_of(tree).items()}
    cubes = {name: report_of(cube).beside(cube, stored.values()) for name, cube in stored.items()}
    drawings = [call for name, cube in cubes.items() for call in _drawings(name, cube)]
    built_in = {check.claim for cube in cubes.values() for check in report_of(cube).claims}
    processes = min(cores, (len(cubes) + len(drawings) + len(built_in)) // FIGURES_PER_PROCESS)
    with joblib.Parallel(max(1, processes)) as parallel:
        share = MOST_POINTS // max(1, len(cubes))
        sections = parallel(joblib.delayed(_section)(name, cube, share) for name, cube in cubes.items())
        results = [result for section in sections for result in section.results]
        groups = entries([*results, *_users_results(stored, claims, folder / KEPT)])
        every = [entry for group in groups.values() for entry in group]
        names = _distinct(f"claim {entry.claim.name}" for entry in every)
        anchors = {entry.claim: name for entry, name in zip(every, names, strict=True)}
        drawn = {entry.claim: entry.drawn for entry in every if entry.drawn}
        claim_drawings = [
            joblib.delayed(render)(partial(evidence, result=result), f"{result.study}/{anchors[claim]}", "")
            for claim, result in drawn.items()
        ]
        pictures: list[Picture | None] = parallel([*claim_drawings, *drawings])
    usual = unless_stated(cube for cube in cubes.values() if report_of(cube).figures)
    page = _template().render(
        title=folder.resolve().name,
        groups=groups,
        answers={source: answer(source, group) for source, group in groups.items()},
        whose=WHOSE,
        anchors=anchors,
        claim_pictures=dict(zip(drawn, pictures, strict=False)),
        pictures=list(filter(None, pictures[len(drawn) :])),
        were_kept=claims is None,
        sections=sections,
        cubes=cubes,
        usual=usual,
        config=_config(tree, cubes),
        version=__version__,
        maker=tree.attrs,
        false_alarm=verdicts.FALSE_ALARM,
        colours=COLOURS,
        bokeh=Resources(mode="inline", components=["bokeh", "bokeh-api"], log_level="warn").js_raw,
    )
    save_all(list(filter(None, pictures)), folder / FIGURES)
    _write(folder / FINDINGS, json.dumps(_findings(groups, sections, usual), indent=1))
    _write(folder / PAGE, page)
    return folder / PAGE


def remove_report(folder: Path) -> None:
    """Remove what `write_report` wrote. The kept results stay, since they know their own cubes."""
    for name in (PAGE, FINDINGS):
        (folder / name).unlink(missing_ok=True)
    save_all([], folder / FIGURES)
