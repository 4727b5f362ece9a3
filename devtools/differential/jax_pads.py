"""Checks the HLO pads that JAX exports against JAX's own results. Needs `jax`.

python -m devtools.differential.jax_pads
"""

import random
import re
import sys
from typing import Any

import jax
import jax.export
import numpy as np

from devtools.differential.elements import COMMON, NAMED, Array
from devtools.differential.payload import Buffer, Payload
from devtools.differential.routes import Route

COUNT = 120
_PAD = re.compile(r'"stablehlo\.(?:dynamic_)?pad"\([^)]*\)(.*) : \((.*)\) -> (tensor<[^>]*>)')
_ELEMENTS = [element for element in COMMON if element.size < 8]


def _export(pad: Any, shape: str, dtype: Any) -> str:
    """The module in generic form, which needs no StableHLO dialect to parse."""
    source = jax.ShapeDtypeStruct(jax.export.symbolic_shape(shape), dtype)
    lowered = jax.jit(pad).trace(source, jax.ShapeDtypeStruct((), dtype)).lower()
    return str(lowered.compiler_ir().operation.get_asm(print_generic_op_form=True))


def draw(seed: int) -> Payload:
    rng, bits = random.Random(seed), np.random.default_rng(seed)
    element = rng.choice(_ELEMENTS)
    shape = [rng.choice([1, 2, 5, 16, 37]) for _ in range(rng.randint(1, 3))]
    names = [f"n{dim}" if rng.random() < 0.4 else str(size) for dim, size in enumerate(shape)]
    # A symbolic size may be 1, so JAX lets at most that much be cropped from it.
    amounts = [
        (rng.randint(-1 if name[0] == "n" else -size, 4), rng.randint(0, 4), rng.randint(0, 2))
        for name, size in zip(names, shape, strict=True)
    ]
    amounts = [(h, lo, gap) if rng.random() < 0.5 else (lo, h, gap) for lo, h, gap in amounts]
    grows = rng.random() < 0.5

    def configuration(sizes: Any) -> list[tuple[Any, Any, Any]]:
        # An amount that depends on a symbolic size makes a `dynamic_pad`.
        return [(lo, high + sizes[0] * grows, gap) for lo, high, gap in amounts]

    def pad(source: Any, value: Any) -> Any:
        return jax.lax.pad(source, value, configuration(source.shape))

    inputs: list[Array] = [element.draw(bits, s, finite=True) for s in (tuple(shape), ())]
    expected = np.asarray(pad(*(data.view(element.number) for data in inputs)))
    arguments: list[Buffer | int] = [Buffer.holding(element, data) for data in inputs]

    # The ops that compute amounts are not ours to lower, so those become arguments.
    found = _PAD.search(_export(pad, ", ".join(names), element.number))
    assert found
    types = found[2].split(", ")
    for type_, column in zip(types[2:], zip(*configuration(shape), strict=True), strict=False):
        integer = NAMED[type_.rpartition("x")[2][:-1]]
        arguments.append(Buffer.holding(integer, np.array(column).astype(integer.storage)))
    parameters = ", ".join(f"%a{n}: {type_}" for n, type_ in enumerate(types))
    op = re.sub(
        r"\(.*?\)", f"({', '.join(f'%a{n}' for n in range(len(types)))})", found[0], count=1
    )
    text = f"""func.func @pad{seed}({parameters}) -> {found[3]}
        attributes {{llvm.emit_c_interface}} {{
      %out = {op}
      return %out : {found[3]}
    }}"""
    return Payload(f"pad{seed}", text, arguments, [(element, expected.view(element.storage))])


def main() -> int:
    payloads = [draw(seed) for seed in range(COUNT)]
    failures = 0
    for route in Route("lower", "stock"), Route("cpu", "llvm"):
        for payload, fault in zip(payloads, route.find_faults(payloads), strict=True):
            if fault:
                failures += 1
                print(f"FAILED on {route}: {fault}\n{payload.text}")
    dynamic = sum("dynamic_pad" in payload.text for payload in payloads)
    print(f"{COUNT} pads from JAX {jax.__version__} ({dynamic} dynamic_pad): {failures} failures")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
