"""Shows results: a line for the terminal, Markdown tables, JSON and a chart."""

import json
from collections.abc import Sequence
from pathlib import Path

from benchmarks import report
from benchmarks.dense import targets
from benchmarks.dense.case import SIZES
from benchmarks.dense.measure import OURS, PEERS, Result
from benchmarks.dense.targets import mean

LINE = "{:<34} {:<22} {:>6} {:>8} {:>12} {:>6} {:>6}  {}"
HEADER = LINE.format("case", "source", "memcpy", OURS, "best peer", "target", "/targ", "")


def _share(result: Result, name: str) -> str:
    if name in result.shares:
        return f"{result.shares[name]:.2f}"
    return "wrong" if name in result.wrong else "-"


def _memcpy_speed(result: Result) -> str:
    return f"{result.case.work.bytes / result.memcpy_seconds / 1e9:.1f}"


def _verdict(result: Result) -> list[str]:
    """The target, and Relayout's speed as a multiple of it."""
    target = f"{targets.target(result):.2f}" if targets.best_peer(result) else "-"
    return [target, f"{targets.over_target(result):.2f}" if targets.comparable(result) else "-"]


def line(result: Result) -> str:
    peer = targets.best_peer(result)
    notes = [f"WRONG:{name}" for name in dict.fromkeys(result.wrong)]
    notes += ["BELOW PEER"] * len(targets.below_floor([result]))
    return LINE.format(
        result.case.name,
        result.case.source_type,
        _memcpy_speed(result),
        _share(result, OURS),
        f"{peer} {_share(result, peer)}" if peer else "-",
        *_verdict(result),
        " ".join(notes),
    ).rstrip()


def summary(results: Sequence[Result]) -> str:
    compared = [result for result in results if targets.comparable(result)]
    rows = []
    for (group, where), members in targets.by_class(compared).items():
        means = [
            mean(result.shares[OURS] for result in members),
            *(
                mean(map(figure, members))
                for figure in (
                    targets.peer_share,
                    targets.target,
                    targets.over_peer,
                    targets.over_target,
                )
            ),
            min(map(targets.over_peer, members)),
        ]
        rows.append([group, where, len(members), *(f"{value:.2f}" for value in means)])
    header = ["Class", "Size", "Cases", "Relayout", "Best peer", "Target"]
    header += ["Over peer", "Over target", "Worst over peer"]
    slow = ", ".join(f"`{result.case.name}`" for result in targets.below_floor(results))
    floor = f"Cases below {targets.FLOOR} of their best peer: {slow or 'none'}."
    return f"{report.table(header, rows)}\n\n{floor}"


def every_case(results: Sequence[Result]) -> str:
    header = ["Case", "Source", "memcpy GB/s", OURS, *PEERS, "Target", "Over target"]
    sections = []
    for group in dict.fromkeys(result.case.group for result in results):
        rows = [
            [
                result.case.name,
                result.case.source_type,
                _memcpy_speed(result),
                *(_share(result, name) for name in (OURS, *PEERS)),
                *_verdict(result),
            ]
            for result in results
            if result.case.group == group
        ]
        sections.append(f"## {group}\n\n{report.table(header, rows)}")
    return "\n\n".join(sections)


def save(results: Sequence[Result], path: Path) -> None:
    shares = {result.case.name: result.shares for result in results}
    path.write_text(json.dumps(shares, indent=1))


def chart(results: Sequence[Result], path: Path) -> None:
    from matplotlib.figure import Figure  # Optional, like the peers.

    families = list(dict.fromkeys(result.case.name.partition("/")[0] for result in results))
    figure = Figure(figsize=(11, 1.5 + 0.2 * len(families)), layout="constrained")
    panels = figure.subplots(1, len(SIZES), sharey=True, sharex=True)
    for panel, (size, size_bytes) in zip(panels, SIZES.items(), strict=True):
        shown = [r for r in results if r.case.size == size and targets.comparable(r)]
        rows = [families.index(result.case.name.partition("/")[0]) for result in shown]
        ours, peers = [r.shares[OURS] for r in shown], list(map(targets.peer_share, shown))
        panel.axvline(1, color="black", linewidth=0.8, label="memcpy")
        panel.hlines(rows, peers, ours, color="lightgrey", zorder=1)
        panel.scatter(peers, rows, 22, report.COLOURS[1], marker="s", label="best peer")
        panel.scatter(
            list(map(targets.target, shown)), rows, 50, "grey", marker="|", label="target"
        )
        panel.scatter(ours, rows, 28, report.COLOURS[0], label="Relayout")
        about = f"{size_bytes >> 20} MB" if size_bytes >> 20 else f"{size_bytes >> 10} KB"
        panel.set(title=f"About {about}", xlabel="Speed as a share of memcpy")
        panel.grid(axis="y", color="whitesmoke")
        panel.set_axisbelow(True)
    panels[0].set_yticks(range(len(families)), families, fontsize=8)
    panels[0].set(ylim=(len(families), -1), xlim=(0, None))
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    figure.savefig(path, dpi=110)
