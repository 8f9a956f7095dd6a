"""A plan as `mdlsweep plan` shows it."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Column, Table

from mdlsweep.sweep.config.axes import spell_point
from mdlsweep.sweep.plan.planning import Plan
from mdlsweep.sweep.plan.resources import all_cores, useful_workers
from mdlsweep.sweep.plan.shards import plan_jobs


def overview(plan: Plan) -> dict[str, Any]:
    run, shards = plan_jobs(plan)
    studies, start_up = plan.summaries(), plan.timings.start_up()
    cores = useful_workers(plan.work, min(all_cores(), plan.config.run.cpus or all_cores()))
    longest = max((item.seconds for item in plan.work if not item.users_seconds), default=0)
    computing = max(longest, sum(study["cpu_seconds"] for study in studies.values()) / cores)
    return {
        "cores": cores,
        "start_up_seconds": start_up,
        "wall_seconds": computing + (start_up or 0),
        "results": str(plan.config.results),
        "studies": studies,
        "shards": [
            {"cpu_seconds": sum(ladder.seconds for ladder in ladders), **asdict(run.requests[f"shard {i}"])}
            for i, ladders in enumerate(shards)
        ],
        "damaged": [str(segment.path) for segment in plan.damaged],
    }


def _duration(seconds: float) -> str:
    if seconds >= 7200:
        return f"{seconds / 3600:,.0f} h"
    return f"{seconds / 60:.0f} min" if seconds >= 120 else f"{seconds:.1f} s"


def spell_at_max(points: list[dict[str, Any]]) -> str:
    """The first few of the grid points that used all their seeds and missed their precision."""
    named = "; ".join(spell_point(each["point"]) or "its only point" for each in points[:5])
    return f"{len(points):,} grid points reached `max` short of their precision: {named}" + "; …" * (
        len(points) > 5
    )


def _precision_lines(until: dict[str, Any]) -> Iterator[str]:
    if left := until["points"] - until["stopped"]:
        yield (
            f"{left:,} of {until['points']:,} grid points need more seeds, "
            f"perhaps up to {until['most_seeds']:,}, so the counts are estimates"
        )
    if until["at_max"]:
        yield spell_at_max(until["at_max"])
    if (cost := until["replicates_cost"]) is not None:
        cheaper = "replicates" if cost < 0.95 else "seeds"
        yield f"{cheaper} buy precision more cheaply: twice the replicates cost {cost:.2f} times as much"
    elif until["replicates"] and left:
        yield "whether seeds or replicates are cheaper shows after a run with at least 2 replicates"


def print_overview(summary: dict[str, Any]) -> None:
    numbers = ("cells", "done", "failed", "to do", "CPU time", "memory")
    table = Table(
        "study",
        *(Column(name, justify="right") for name in numbers),
        "cube",
        box=box.SIMPLE_HEAD,
        padding=(0, 1, 0, 0),
    )
    lines = []
    for name, study in summary["studies"].items():
        counts = (f"{study[key]:,}" for key in ("cells", "done", "failed", "todo"))
        cost = _duration(study["cpu_seconds"]), f"{study['peak_bytes'] / 1e9:.1f} GB"
        table.add_row(name, *counts, *(cost if study["peak_bytes"] else ("", "")), study["cube"])
        lines += [f"{name}: {count:,} to do ({reason})" for reason, count in study["reasons"].items()]
        if not study["measured"]:
            lines.append(f"{name}: the time of your own code is a guess until some of it has run here")
        lines += [f"{name}: {line}" for line in _precision_lines(study["until"])] if "until" in study else []
    if shards := summary["shards"]:
        start_up = "" if summary["start_up_seconds"] is None else ", start-up and the report included"
        cores = f"{summary['cores']} core" + "s" * (summary["cores"] > 1)
        lines.append(f"Here: about {_duration(summary['wall_seconds'])} on {cores}{start_up}")
    if len(shards) > 1:
        cpus, megabytes, minutes = (max(s[key] for s in shards) for key in ("cpus", "megabytes", "minutes"))
        size = f"{cpus} CPUs, {megabytes / 1000:.1f} GB and {minutes:,} minutes"
        lines.append(f"On a cluster: {len(shards)} jobs, each asking for up to {size}")
    console = Console(markup=False, highlight=False, emoji=False)
    console.print(table)
    console.print(*lines, f"Results: {summary['results']}", sep="\n", soft_wrap=True)
