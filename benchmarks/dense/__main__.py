"""Times dense layout changes through Relayout, memcpy and the peers, and checks every output.

Speeds are shares of memcpy's; the memcpy column is in GB/s. docs/performance.md has the method.
"""

import argparse
import json
import re
import subprocess
import sys
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks import report
from benchmarks.dense import measure, modes, payload, suite, tables, targets
from benchmarks.dense.case import SIZES, Case
from benchmarks.dense.contenders import Contender
from benchmarks.dense.contenders.relayout import Relayout
from benchmarks.dense.measure import OURS, PEERS, Result
from devtools import timing, toolchain


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.dense", description=__doc__)
    add = parser.add_argument_group("cases").add_argument
    add("--name", type=re.compile, default="", help="a regular expression to find in the name")
    add("--class", dest="classes", nargs="+", choices=suite.CLASSES, default=suite.CLASSES)
    add("--size", nargs="+", choices=SIZES, default=SIZES)
    add("--seed", type=int, help="draw random shapes instead of the fixed suite")
    add("--count", type=int, default=50, help="how many to draw (default: 50)")
    add = parser.add_argument_group("contenders").add_argument
    everyone = (OURS, *PEERS)
    add("--only", nargs="+", choices=everyone, default=everyone, help="memcpy always runs")
    add("--vector-bits", type=int, help="pin Relayout's vector width")
    add("--tune", nargs="+", default=[], metavar="NAME=N", help="attributes for expand_moves")
    add("--baseline", type=Path, metavar="JSON", help="take peers that do not run from --save")
    add = (
        parser.add_argument_group("instead of the comparison")
        .add_mutually_exclusive_group()
        .add_argument
    )
    add("--threads", type=int, metavar="N", help="compare N OpenMP threads with one")
    add("--compile-time", action="store_true", help="time the schedule and llc")
    add("--dump", choices=("payload", "plan", "code"), help="print this for each case")
    add = parser.add_argument_group("running").add_argument
    add("--compile-only", action="store_true", help="fill the kernel cache and stop")
    add("--jobs", type=int, default=1, help="cases to compile at once with --compile-only")
    add("--rounds", type=int, default=9, help="a third as many on large cases (default: 9)")
    add("--save", type=Path, metavar="JSON", help="write every share of memcpy")
    add("--publish", action="store_true", help="rewrite this mode's tables and chart in docs/")
    return parser.parse_args()


def dump(what: str, case: Case, ours: Relayout) -> None:
    module = payload.on_memrefs(case.work)
    print(f"// {case.name}", flush=True)
    if what == "payload":
        print(module)
    elif what == "code":
        print(toolchain.opt(module, *ours.schedule_flags()))
    else:
        flags = Relayout((*ours.tuning, "print_plan")).schedule_flags()
        command = [*toolchain.OPT, *flags, "--mlir-print-op-on-diagnostic=false", "-o=/dev/null"]
        subprocess.run(command, input=module, text=True, stderr=sys.stdout, check=True)


def compare(
    cases: Sequence[Case], contenders: Mapping[str, Contender], options: argparse.Namespace
) -> list[Result]:
    baseline = json.loads(options.baseline.read_text()) if options.baseline else {}
    timing.keep_heap_warm()
    if not options.threads:
        print(tables.HEADER)
    results = []
    for case in cases:
        result = measure.measure(case, contenders, options.rounds)
        for name, share in baseline.get(case.name, {}).items():
            if name in PEERS and name not in contenders:
                result.shares[name] = share
        print((modes.thread_line if options.threads else tables.line)(result), flush=True)
        results.append(result)
    if options.save:
        tables.save(results, options.save)
    return results


def write_details(section: str, results: Sequence[Result]) -> None:
    report.FIGURES.mkdir(exist_ok=True)
    (report.FIGURES / f"{section}.md").write_text(
        "# Dense speed, case by case\n\nSpeeds are shares of memcpy's. "
        "[Performance](../performance.md) gives the method, the command and the hardware.\n\n"
        f"{tables.every_case(results)}\n"
    )
    tables.chart(results, report.FIGURES / f"{section}.png")


def main() -> int:
    options = parse_arguments()
    cases = [
        case
        for case in (
            suite.fixed() if options.seed is None else suite.drawn(options.seed, options.count)
        )
        if options.name.search(case.name)
        and case.group in options.classes
        and case.size in options.size
    ]
    if not cases:
        sys.exit("No case matches the filters.")
    width = [f"vector_bits={options.vector_bits}"] if options.vector_bits else []
    ours = Relayout((*options.tune, *width))
    if options.dump:
        for case in cases:
            dump(options.dump, case, ours)
        return 0
    if options.compile_time:
        report.conclude("compile-time", modes.compile_times(cases, ours), options.publish)
        return 0

    versions: dict[str, str] = {}
    if options.threads:
        contenders = modes.thread_contenders(ours, options.threads)
    else:
        if not options.compile_only:
            timing.pin_to_one_core()
        peers, versions = measure.load_peers(name for name in PEERS if name in options.only)
        contenders = {OURS: ours, **peers} if OURS in options.only else peers
    if options.compile_only:
        with ThreadPoolExecutor(options.jobs) as pool:
            list(pool.map(partial(measure.compile_case, contenders=contenders), cases))
        return 0

    results = compare(cases, contenders, options)
    if options.threads:
        report.conclude("threads", modes.thread_summary(results), options.publish)
    elif any(map(targets.comparable, results)):
        section = "dense" if options.seed is None else "random"
        report.conclude(section, tables.summary(results), options.publish, versions)
        if options.publish:
            write_details(section, results)
    return int(any(name not in PEERS for result in results for name in result.wrong))


if __name__ == "__main__":
    report.run(main)
