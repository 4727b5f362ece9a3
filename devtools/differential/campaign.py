"""Sends batches of generated payloads down routes, and explains the failures."""

import random
import re
from collections.abc import Sequence
from dataclasses import dataclass

from devtools.differential.generator import MAX_STEPS, generate
from devtools.differential.payload import Buffer
from devtools.differential.routes import CACHES, Route

BATCH = 40


@dataclass(frozen=True)
class Failure:
    seed: int
    route: Route
    fault: str

    def __str__(self) -> str:
        return f"seed {self.seed}, route {self.route}: {self.fault}"

    def explain(self) -> str:
        """The shortest start of the chain that still fails, and how to run it again."""
        for steps in range(1, MAX_STEPS + 1):
            payload = generate(self.seed, stock=self.route.bufferizes_with_stock, max_steps=steps)
            (fault,) = self.route.find_faults([payload])
            if fault:
                break
        arguments = [
            f"{a.shape} strides {a.strides}" if isinstance(a, Buffer) else str(a)
            for a in payload.arguments
        ]
        text = re.sub(r'("0x\w{64})\w+', r"\1...", self.route.module([payload]))
        return (
            f"FAILED seed {self.seed}: {fault or self.fault + ' (only in its batch)'}\n{text}"
            f"// Arguments: {'; '.join(arguments)}\n"
            f"// python -m devtools.differential --seed {self.seed} --count 1 --route {self.route}"
        )


def draw_routes(seed: int, *, emulate: bool) -> list[Route]:
    """One route that lowers plainly, and one configuration of `@relayout_cpu`."""
    rng = random.Random(seed)
    plain = rng.choice([("lower", "stock")] * 2 + [("lower", "llvm"), ("ops", "stock")])
    machine = "aarch64" if emulate and rng.random() < 0.05 else "host"
    tuned = Route(
        "cpu",
        rng.choice(["stock", "llvm"] + ["openmp"] * (machine == "host")),
        rng.choice([128, 256, 512]) if machine == "host" else 128,
        rng.choice(list(CACHES)),
        machine,
        level=2 if rng.random() < 0.1 else 0,
    )
    return [Route(*plain), tuned]


def run_batch(seeds: Sequence[int], route: Route) -> list[Failure]:
    payloads = [generate(seed, stock=route.bufferizes_with_stock) for seed in seeds]
    faults = zip(seeds, route.find_faults(payloads), strict=True)
    return [Failure(seed, route, fault) for seed, fault in faults if fault]
