"""Upstream's own lowering, without the plugin: the baseline of the demo and the benchmarks."""

from devtools import cache, toolchain


def match(result: str, op: str, within: str = "%root", handle: str = "!transform.any_op") -> str:
    return (
        f'\n{result} = transform.structured.match ops{{["{op}"]}} in {within} '
        f": (!transform.any_op) -> {handle}\n"
    )


def patterns(*names: str) -> str:
    body = "\n".join(f"transform.apply_patterns.{name}" for name in names)
    return f"\ntransform.apply_patterns to %root {{\n{body}\n}} {{apply_cse}} : !transform.any_op\n"


def _lower_each(op: str, *results: str) -> str:
    handle = f'!transform.op<"linalg.{op}">'
    types = ", ".join(f'!transform.op<"{name}">' for name in results)
    return f"""{match(f"%{op}s", f"linalg.{op}", handle=handle)}
        %lowered_{op}s:{len(results)} = transform.structured.lower_{op} %{op}s
          : ({handle}) -> ({types})"""


def pack_each(op: str, *sizes: int) -> str:
    """Packs the operands of every `op` by `sizes`, one for each of its loops."""
    handle = f"%{op.partition('.')[2]}"
    return f"""{match(f"{handle}s", op)}
        transform.foreach {handle}s : !transform.any_op {{
        ^bb0({handle}: !transform.any_op):
          transform.structured.pack {handle} packed_sizes = {list(sizes)}
            : (!transform.any_op) -> !transform.any_op
        }}"""


FOLD = patterns("canonicalization", "tensor.fold_into_pack_and_unpack")

LOWER = (
    _lower_each("pack", "tensor.pad", "tensor.expand_shape", "linalg.transpose")
    + _lower_each(
        "unpack",
        "tensor.empty",
        "linalg.transpose",
        "tensor.collapse_shape",
        "tensor.extract_slice",
    )
    + patterns("canonicalization", "linalg.decompose_pad")
)

BUFFERIZE = (
    "--eliminate-empty-tensors",
    "--one-shot-bufferize=bufferize-function-boundaries "
    "function-boundary-type-conversion=identity-layout-map",
    "--cse",
    "--canonicalize",
    "--buffer-deallocation-pipeline",
    "--convert-bufferization-to-memref",
)

BUFFERS_TO_LLVM = (
    "--convert-linalg-to-loops",
    "--convert-vector-to-scf=full-unroll=true",
    "--expand-strided-metadata",
    "--lower-affine",
    "--convert-scf-to-cf",
    "--arith-expand=include-bf16=true",
    "--convert-vector-to-llvm",
    "--convert-to-llvm",
    "--reconcile-unrealized-casts",
)

TO_LLVM = (*BUFFERIZE, *BUFFERS_TO_LLVM)


def opt(module: str, *flags: str) -> str:
    return toolchain.run([toolchain.LLVM / "bin/mlir-opt", *flags], module)


def apply_schedule(module: str, body: str, *flags: str) -> str:
    """Runs the transform ops in `body` on `%root`, and then `flags`."""
    schedule = f"""module attributes {{transform.with_named_sequence}} {{
      transform.named_sequence @__transform_main(%root: !transform.any_op {{transform.readonly}}) {{
        {body}
        transform.yield
      }}
    }}"""
    return opt(
        module, toolchain.preload(cache.holding(schedule)), "--transform-interpreter", *flags
    )


def try_schedule(module: str, body: str, *flags: str) -> str:
    """As `apply_schedule`, but cached, and empty where upstream refuses the module."""

    def attempt() -> str:
        try:
            return apply_schedule(module, body, *flags)
        except toolchain.ToolError:
            return ""

    return cache.text((module, body, flags, toolchain.version()), attempt)
