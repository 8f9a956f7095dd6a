"""A plan as `mdlsweep plan` shows it."""

from dataclasses import asdict
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Column, Table

from mdlsweep.sweep.plan.planning import Plan
from mdlsweep.sweep.plan.shards import draft


def overview(plan: Plan) -> dict[str, Any]:
    run, shards = draft(plan)
    return {
        "results": str(plan.config.results),
        "studies": plan.summaries(),
        "shards": [
            {"cpu_seconds": sum(chain.seconds for chain in chains), **asdict(run.requests[f"shard {i}"])}
            for i, chains in enumerate(shards)
        ],
        "damaged": [str(segment.path) for segment in plan.damaged],
    }


def _duration(seconds: float) -> str:
    if seconds >= 7200:
        return f"{seconds / 3600:,.0f} h"
    return f"{seconds / 60:.0f} min" if seconds >= 120 else f"{seconds:.1f} s"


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
    if len(shards := summary["shards"]) > 1:
        cpus, megabytes, minutes = (max(s[key] for s in shards) for key in ("cpus", "megabytes", "minutes"))
        size = f"{cpus} CPUs, {megabytes / 1000:.1f} GB and {minutes:,} minutes"
        lines.append(f"On a cluster: {len(shards)} jobs, each asking for up to {size}")
    console = Console(markup=False, highlight=False, emoji=False)
    console.print(table)
    console.print(*lines, f"Results: {summary['results']}", sep="\n", soft_wrap=True)
