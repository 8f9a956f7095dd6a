"""report.html: one offline file with a sweep's findings, claims, figures and provenance."""

import base64
import json
import math
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2
import xarray as xr
import yaml

from mdlsweep.analysis.cubes import cubes_of, show
from mdlsweep.files import replacing
from mdlsweep.report.figures.drawing import number
from mdlsweep.report.figures.files import Picture, draw_all, save_all
from mdlsweep.report.judging import verdicts
from mdlsweep.report.judging.claims import claim_rows, kind_of, verdict_sentence
from mdlsweep.report.slices import counted, unless_stated
from mdlsweep.report.troubles import Trouble, troubles

MOST_LISTED = 24


@dataclass(frozen=True)
class Section:
    """What the page says about one study."""

    name: str
    cube: xr.Dataset
    headlines: list[str]  # the few that a run prints
    details: list[str]
    claims: list[dict[str, Any]]
    pictures: list[Picture]
    troubles: list[Trouble]


def _section(name: str, cubes: dict[str, xr.Dataset]) -> Section:
    kind, cube = kind_of(cubes[name]), cubes[name].compute()
    if hasattr(kind, "beside"):
        cube = kind.beside(cube, cubes.values())
    claims, found = claim_rows(name, cube), troubles(cube)
    findings = kind.findings(cube)
    headlines = [verdict_sentence(claims), *findings[:1]]
    states: Counter[str] = Counter()
    for trouble in found:
        states[trouble.state] += trouble.count
    if states:
        counts = ", ".join(f"{count:,} {state}" for state, count in states.items())
        counts = counts.replace("unproved", "where the search is not proved optimal")
        headlines.append(f"Of {counted(cube.status.size, 'cell')}: {counts}.")
    return Section(name, cube, headlines, findings[1:], claims, draw_all(cube, kind.FIGURES), found)


def _abridged(value: Any) -> Any:
    """A config with its long lists cut short. The cube's attribute keeps the whole."""
    if isinstance(value, dict):
        return {key: _abridged(item) for key, item in value.items()}
    if isinstance(value, list) and len(value) > MOST_LISTED:
        return [*value[:3], f"… {len(value):,} in all …", value[-1]]
    return value


def _config(tree: xr.DataTree, sections: list[Section]) -> str:
    texts = [tree.attrs["config"]] if "config" in tree.attrs else [s.cube.attrs["config"] for s in sections]
    documents = [_abridged(json.loads(text)) for text in texts]
    return yaml.safe_dump_all(documents, sort_keys=False, default_flow_style=None, allow_unicode=True)


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("mdlsweep.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        base64=lambda content: base64.b64encode(content).decode(),
        counted=counted,
        from_json=json.loads,
        number=lambda value: "" if math.isnan(value) else number(value, digits=3),
        show=show,
    )
    return environment.get_template("report.html.jinja")


def write_report(tree: xr.DataTree, folder: Path) -> Path:
    """Write report.html, findings.json and figures/<study>/ in `folder`, and return the page's path."""
    folder = Path(folder)
    cubes = cubes_of(tree)
    sections = [_section(name, cubes) for name in cubes]
    usual = unless_stated(cubes.values())
    page = _template().render(
        title=folder.resolve().name,
        sections=sections,
        usual=usual,
        config=_config(tree, sections),
        false_alarm=verdicts.FALSE_ALARM,
    )
    findings = [
        {"study": section.name, "finding": text} for section in sections for text in section.headlines
    ]
    findings += [{"study": "(all)", "finding": usual}] if usual else []
    save_all({section.name: section.pictures for section in sections}, folder / "figures")
    for name, text in (("findings.json", json.dumps(findings, indent=1)), ("report.html", page)):
        with replacing(folder / name) as aside:
            aside.write_text(text, encoding="utf-8", errors="replace")
    return folder / "report.html"
