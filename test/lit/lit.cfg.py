# ruff: noqa: F821  (lit supplies `config`)
import os
import shlex
from pathlib import Path

import lit.formats

source = Path(config.relayout_source_dir)
build = Path(config.relayout_binary_dir)

config.name = "Relayout"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir"]
config.excludes = ["Inputs"]
config.test_source_root = str(source / "test/lit")
config.test_exec_root = str(build / "test/lit")

# scripts/sanitize puts a wrapper in the place of mlir-opt.
llvm = os.environ.get("RELAYOUT_LLVM")
tools = [str(build / "bin"), *([f"{llvm}/bin"] if llvm else []), config.llvm_tools_dir]
config.environment["PATH"] = os.pathsep.join([*tools, os.environ["PATH"]])
config.environment["RELAYOUT_VERIFY_EACH"] = "1"
config.environment |= {name: value for name, value in os.environ.items() if "SAN_OPTIONS" in name}

plugin = shlex.quote(f"--load-dialect-plugin={build}/lib/RelayoutPlugin.so")
library = shlex.quote(
    f"--transform-preload-library=transform-library-paths={{{source}/transform-scripts}}"
)
config.substitutions += [
    ("%opt", f"mlir-opt {plugin}"),
    ("%library", library),
    # Written as `%{sequence}=relayout_cpu`.
    ("%{sequence}", f"{library} --transform-interpreter=entry-point"),
    ("%build", shlex.quote(str(build))),
    ("%llvm_libs", config.llvm_library_dir),
]
