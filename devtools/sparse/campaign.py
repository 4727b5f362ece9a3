"""Runs random sparse payloads through @relayout_sparse and the stock sparsifier, against NumPy."""

import argparse
import secrets
import subprocess
import sys
from collections.abc import Sequence

from devtools import toolchain
from devtools.sparse import programs
from devtools.sparse.generator import draw_payload
from devtools.sparse.payloads import make_case

BATCH_SIZE = 25
VECTOR_BITS = (128, 256, 512)
REPRODUCERS = toolchain.BUILD / "reproducers"


def find_failure(seeds: Sequence[int], vector_bits: int, *, valgrind: bool) -> str | None:
    """Runs the payloads as one program, and halves a batch that fails until one is left."""
    cases = [make_case(f"seed{seed}", draw_payload(seed)) for seed in seeds]
    try:
        programs.check(cases, vector_bits=vector_bits, valgrind=valgrind)
        return None
    except (programs.Mismatch, toolchain.ToolError, subprocess.TimeoutExpired) as error:
        cause = str(error)

    if len(seeds) > 1:
        for half in seeds[: len(seeds) // 2], seeds[len(seeds) // 2 :]:
            if failure := find_failure(half, vector_bits, valgrind=valgrind):
                return failure
    REPRODUCERS.mkdir(parents=True, exist_ok=True)
    reproducer = REPRODUCERS / f"sparse-{seeds[0]}.mlir"
    reproducer.write_text(programs.make_module(cases, vector_bits))
    return (
        f"seed {seeds[0]} fails: {cause}\nReproducer: {reproducer}\nRun it again with: "
        f"python -m devtools.sparse.campaign --seed {seeds[0]} --count {len(seeds)} "
        f"--vector-bits {vector_bits}{' --valgrind' * valgrind}"
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, help="of the first payload (default: a fresh one)")
    parser.add_argument("--count", type=int, default=2000, help="payloads (default: %(default)s)")
    parser.add_argument("--vector-bits", type=int, help="default: each batch takes the next width")
    parser.add_argument("--valgrind", action="store_true", help="also find leaks and bad accesses")
    arguments = parser.parse_args()

    first = secrets.randbelow(10**9) if arguments.seed is None else arguments.seed
    seeds = range(first, first + arguments.count)
    failures = 0
    for number, start in enumerate(range(0, len(seeds), BATCH_SIZE)):
        bits = arguments.vector_bits or VECTOR_BITS[number % len(VECTOR_BITS)]
        batch = seeds[start : start + BATCH_SIZE]
        if failure := find_failure(batch, bits, valgrind=arguments.valgrind):
            print(failure)
            failures += 1
        done = start + len(batch)
        print(
            f"seed {first}: {done} of {len(seeds)} payloads, {failures} batches failed", flush=True
        )
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
