"""Runs a differential campaign on dense payloads: python -m devtools.differential."""

import argparse
import os
import random
import shutil
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

from devtools.differential import campaign
from devtools.differential.execution import AARCH64
from devtools.differential.generator import generate
from devtools.differential.routes import Route


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m devtools.differential", description=__doc__)
    parser.add_argument("--seed", type=int, help="of the first payload (default: a fresh one)")
    parser.add_argument("--count", type=int, default=20_000, help="payloads (default: %(default)s)")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="(default: all cores)")
    parser.add_argument(
        "--route",
        type=Route.parse,
        action="append",
        help="{lower,ops,cpu},{stock,llvm,openmp}[,BITS,{tiny,small,real},{host,aarch64},LEVEL]; "
        "by default each batch draws a plain route and a tuned one",
    )
    parser.add_argument("--only", choices=["plain", "cpu"], help="of the drawn routes")
    parser.add_argument("--explain", type=int, default=3, help="failures to print in full")
    parser.add_argument("--print", action="store_true", help="print the payloads, and run nothing")
    return parser.parse_args()


def main() -> int:
    # Naming the frames of a crash takes seconds, and a batch is halved until one payload is left.
    os.environ.setdefault("LLVM_DISABLE_SYMBOLIZATION", "1")
    os.environ["RELAYOUT_VERIFY_EACH"] = "1"
    options = parse_arguments()
    first = random.randrange(10**9) if options.seed is None else options.seed
    seeds = range(first, first + options.count)
    if options.print:
        route = options.route[0] if options.route else Route("lower", "llvm")
        print(route.module([generate(seed, stock=route.bufferizes_with_stock) for seed in seeds]))
        return 0

    emulate = all(map(shutil.which, (AARCH64.compiler, *AARCH64.emulator)))
    work = [
        (seeds[start : start + campaign.BATCH], route)
        for start in range(0, options.count, campaign.BATCH)
        for route in options.route or campaign.draw_routes(first + start, emulate=emulate)
        if options.only in (None, "cpu" if route.start == "cpu" else "plain")
    ]
    print(f"{options.count} payloads from seed {first}", flush=True)
    failures: list[campaign.Failure] = []
    runs: Counter[str] = Counter()
    with ProcessPoolExecutor(options.jobs) as pool:
        results = pool.map(campaign.run_batch, *zip(*work, strict=True))
        for done, ((batch, route), found) in enumerate(zip(work, results, strict=True), 1):
            runs[f"{route.start},{route.finish} on {route.machine}"] += len(batch)
            for failure in found:
                print(" ".join(str(failure).splitlines()[:2])[:300], flush=True)
            failures += found
            if done % 50 == 0:
                print(f"{done} of {len(work)} batches", file=sys.stderr, flush=True)
    for failure in failures[: options.explain]:
        print(f"\n{failure.explain()}")
    for name, count in sorted(runs.items()):
        print(f"{count:7} runs of {name}")
    print(f"{len(failures)} failures")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
