"""Relayout, through the plugin in stock mlir-opt."""

from collections.abc import Iterator
from dataclasses import dataclass

from benchmarks.dense import payload
from benchmarks.dense.buffers import Buffers
from benchmarks.dense.contenders import Kernel, from_llvm_dialect
from devtools import cache, toolchain

TUNED_SCHEDULE = """
module attributes {{transform.with_named_sequence}} {{
  transform.named_sequence private @relayout_cpu_prepare(!transform.any_op {{transform.readonly}})
  transform.named_sequence @tuned(%root: !transform.any_op {{transform.readonly}}) {{
    transform.include @relayout_cpu_prepare failures(propagate) (%root) : (!transform.any_op) -> ()
    transform.relayout.bufferize %root : !transform.any_op
    transform.relayout.expand_moves %root {{{attributes}}} : !transform.any_op
    transform.yield
  }}
}}
"""


@dataclass(frozen=True)
class Relayout:
    """`tuning` holds attributes of `transform.relayout.expand_moves`."""

    tuning: tuple[str, ...] = ()
    to_llvm: str = "relayout_to_llvm"

    def schedule_flags(self) -> list[str]:
        if not self.tuning:
            return [toolchain.PRELOAD, "--transform-interpreter=entry-point=relayout_cpu"]
        text = TUNED_SCHEDULE.format(attributes=", ".join(self.tuning))
        script = cache.holding(text)
        return [
            toolchain.preload(toolchain.SCRIPTS, script),
            "--transform-interpreter=entry-point=tuned",
        ]

    def lower(self, module: str) -> str:
        flags = [*self.schedule_flags(), f"--transform-interpreter=entry-point={self.to_llvm}"]
        product = cache.fingerprint(toolchain.PLUGIN, *sorted(toolchain.SCRIPTS.glob("*.mlir")))
        return cache.text(
            (module, flags, product, toolchain.version()), lambda: toolchain.opt(module, *flags)
        )

    def __call__(self, buffers: Buffers) -> Iterator[Kernel]:
        yield from_llvm_dialect(self.lower(payload.on_memrefs(buffers.work)), buffers)
