"""The ways from a payload to the LLVM dialect, and what each promises beyond right values."""

from dataclasses import dataclass
from pathlib import Path

from devtools import toolchain
from devtools.differential import execution
from devtools.differential.payload import Payload, module

STOCK_PIPELINE = (
    "--eliminate-empty-tensors",
    "--one-shot-bufferize=bufferize-function-boundaries "
    "function-boundary-type-conversion=identity-layout-map",
    "--canonicalize",
    "--cse",
    "--canonicalize",
    "--convert-bufferization-to-memref",
    "--convert-linalg-to-loops",
    "--scf-forall-to-for",
    "--convert-vector-to-scf=full-unroll=true",
    "--expand-strided-metadata",
    "--lower-affine",
    "--convert-scf-to-cf",
    "--convert-vector-to-llvm",
    "--convert-math-to-llvm",
    "--convert-complex-to-standard",
    "--arith-expand",
    "--convert-to-llvm",
    "--reconcile-unrealized-casts",
)
"""Upstream passes that must be able to finish whatever the dense sequences emit."""

STARTS = {"lower": "relayout_lower", "ops": "lower_op_by_op", "cpu": "relayout_cpu"}
FINISHES = {"stock": None, "llvm": "relayout_to_llvm", "openmp": "relayout_to_llvm_openmp"}
CACHES = {"tiny": (512, 2048, 4096), "small": (4096, 16384, 65536), "real": (2**15, 2**19, 2**25)}
"""With the small ones, blocking, streaming stores and threads start at small tensors."""
MACHINES = {"host": execution.HOST, "aarch64": execution.AARCH64}
_OPTIONS = (
    "--allow-unregistered-dialect",
    "--mlir-disable-threading",
    "--mlir-print-op-on-diagnostic=0",
    # Under RELAYOUT_VERIFY_EACH our ops verify their own output; upstream's passes need not.
    "--verify-each=0",
)


@dataclass(frozen=True)
class Route:
    start: str
    finish: str
    vector_bits: int = 256
    caches: str = "real"
    machine: str = "host"
    level: int = 0
    """Of `llc`'s optimization."""

    def __str__(self) -> str:
        return ",".join(map(str, vars(self).values()))

    @staticmethod
    def parse(text: str) -> "Route":
        """Reads what `str` gives; fields at the end may be left out."""
        fields = [int(field) if field.isdigit() else field for field in text.split(",")]
        route = Route(*fields)  # type: ignore[arg-type]
        is_known = route.start in STARTS and route.finish in FINISHES
        if not (is_known and route.caches in CACHES and route.machine in MACHINES):
            raise ValueError(text)
        return route

    @property
    def bufferizes_with_stock(self) -> bool:
        return self.start == "lower" and self.finish == "stock"

    def module(self, payloads: list[Payload]) -> str:
        sizes = enumerate(CACHES[self.caches], 1)
        entries = "".join(f', "L{level}_cache_size_in_bytes" = {size}' for level, size in sizes)
        target = f'dlti.map = #dlti.map<"max_vector_op_width" = {self.vector_bits}{entries}>'
        return module(payloads, target if self.start == "cpu" else "")

    def compile(self, text: str) -> str:
        paths = f"{toolchain.PRELOAD},{Path(__file__).with_name('schedule.mlir')}"
        sequences = filter(None, [STARTS[self.start], FINISHES[self.finish]])
        passes = [f"--transform-interpreter=entry-point={name}" for name in sequences]
        passes += STOCK_PIPELINE if self.finish == "stock" else ()
        # A compile that hangs is a fault too.
        limit = ["prlimit", f"--cpu={10 + text.count('func.func') // 2}"]
        return toolchain.run([*limit, *toolchain.OPT, *_OPTIONS, paths, *passes], text)

    def find_faults(self, payloads: list[Payload]) -> list[str]:
        """What is wrong with each payload, or nothing. Halves a batch that does not compile."""
        try:
            code = toolchain.translate(self.compile(self.module(payloads)))
            outcomes = execution.execute(code, payloads, MACHINES[self.machine], self.level)
        except toolchain.ToolError as error:
            if len(payloads) == 1:
                return [str(error).replace("prlimit", "mlir-opt")]
            half = len(payloads) // 2
            return self.find_faults(payloads[:half]) + self.find_faults(payloads[half:])
        return list(map(self._find_fault, payloads, outcomes))

    def _find_fault(self, payload: Payload, outcome: execution.Outcome) -> str:
        if outcome.leaks and not self.bufferizes_with_stock:
            return f"leaked {outcome.leaks} buffers"
        if self.start == "cpu" and payload.is_single_pass and outcome.temporaries:
            return f"allocated {outcome.temporaries} temporaries for a single op"
        if self.start == "cpu" and payload.is_single_pass and outcome.runtime_copies:
            return "called memrefCopy for a single op"
        return outcome.fault
