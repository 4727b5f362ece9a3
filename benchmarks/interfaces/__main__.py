"""Times each feature through the plugin, the passes, the C++ API and relayout-run."""

import argparse
import json
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import report
from benchmarks.interfaces.features import ENTRY, Feature, features
from devtools import native, timing, toolchain, upstream

INPUTS = {"small": (64, 1), "large": (512, 10)}  # The matrix's side, and how many functions.
HLO = "--allow-unregistered-dialect"


def build_downstream() -> Path:
    """Builds examples/downstream against an installed copy of the build."""
    installed, build = toolchain.BUILD / "benchmark/installed", toolchain.BUILD / "benchmark/my-opt"
    toolchain.run(["cmake", "--install", toolchain.BUILD, "--prefix", installed])
    options = [f"-DCMAKE_PREFIX_PATH={installed}", "-DCMAKE_BUILD_TYPE=Release"]
    toolchain.run(["cmake", "-S", toolchain.ROOT / "examples/downstream", "-B", build, *options])
    toolchain.run(["cmake", "--build", build, "--target", "my-opt"])
    return build / "my-opt"


def lower_three_ways(feature: Feature, module: str, my_opt: Path) -> tuple[str, list[float]]:
    """The IR, which must not depend on the way, and the seconds that each process takes."""
    steps = [feature.sequence] if feature.sequence == "sparse" else [feature.sequence, "to-llvm"]
    passes = f"--pass-pipeline=builtin.module({','.join(f'relayout-{step}' for step in steps)})"
    sequences = (f"relayout_{step.replace('-', '_')}" for step in steps)
    ways = {
        "plugin": partial(toolchain.apply_sequences, module, *sequences, flags=[HLO]),
        "passes": partial(toolchain.opt, module, HLO, passes),
        "C++ API": partial(toolchain.run, [my_opt, HLO, passes], module),
    }
    lowered, *others = {way() for way in ways.values()}
    if others:
        sys.exit(f"WRONG: the IR of '{feature.name}' depends on how Relayout is called.")
    jobs = {name: timing.Timed(timing.looped(way)) for name, way in ways.items()}
    return lowered, list(timing.time_in_turns(jobs, rounds=3).values())


def measure(feature: Feature, copies: int, my_opt: Path, folder: Path) -> list[str]:
    module = feature.module(copies)
    lowered, lowering = lower_three_ways(feature, module, my_opt)
    source = np.random.default_rng(0).random(feature.source, np.float32)
    result = np.empty(feature.result, np.float32)
    libraries: list[native.Library] = []

    def finish() -> None:
        code = upstream.opt(lowered, "--sparsifier") if feature.sequence == "sparse" else lowered
        libraries.append(native.Library(code))

    to_machine_code = lowering[0] + timing.seconds_per_call(timing.looped(finish))
    kernel = libraries[0].bind_repeated(ENTRY, source, result)
    kernel(1)
    (running,) = timing.time_in_turns({"kernel": timing.Timed(kernel)}).values()

    (folder / "payload.mlir").write_text(module)
    np.save(folder / "source.npy", source)
    command = [toolchain.BUILD / "bin/relayout-run", folder / "payload.mlir"]
    flags = [f"--function={ENTRY}", f"--sequence=relayout_{feature.sequence}", "--json"]
    flags += [f"--input=0={folder / 'source.npy'}", "--seconds=0.05"]
    (run,) = json.loads(toolchain.run([*command, *flags]))["sequences"]
    milliseconds = (*lowering, to_machine_code, run["compile_seconds"])
    return [
        *(f"{1e3 * seconds:.0f}" for seconds in milliseconds),
        *(f"{1e6 * seconds / copies:.1f}" for seconds in (running, run["seconds"])),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.interfaces", description=__doc__)
    parser.add_argument("--build-only", action="store_true", help="build examples/downstream")
    parser.add_argument("--publish", action="store_true", help="rewrite the table in docs/")
    options = parser.parse_args()
    my_opt = build_downstream()
    if options.build_only:
        return 0
    timing.keep_heap_warm()
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for size, (side, copies) in INPUTS.items():
            for feature in features(side):
                print(f"{feature.name}, {size}", file=sys.stderr)
                rows.append([feature.name, size, *measure(feature, copies, my_opt, Path(folder))])
    header = ["Feature", "Input", "Plugin, ms", "Passes, ms", "C++ API, ms"]
    header += ["To code: tools, ms", "relayout-run, ms", "Call: tools, µs", "relayout-run, µs"]
    report.conclude("interfaces", report.table(header, rows), options.publish)
    return 0


if __name__ == "__main__":
    report.run(main)
