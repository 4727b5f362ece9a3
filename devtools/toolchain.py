"""Runs stock MLIR and LLVM tools, with the plugin loaded."""

import functools
import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("RELAYOUT_BUILD", ROOT / "build"))
LLVM = Path(os.environ.get("RELAYOUT_LLVM", "/usr/lib/llvm-22"))
PLUGIN = BUILD / "lib/RelayoutPlugin.so"
OPT = (str(LLVM / "bin/mlir-opt"), f"--load-dialect-plugin={PLUGIN}")
SCRIPTS = ROOT / "transform-scripts"
# Far beyond any honest run, so that a campaign reports a hang and goes on.
HANG_SECONDS = 300


def preload(*paths: Path) -> str:
    quoted = ",".join(f"{{{path}}}" for path in paths)  # Braces let a path hold spaces.
    return f"--transform-preload-library=transform-library-paths={quoted}"


PRELOAD = preload(SCRIPTS)


class ToolError(RuntimeError):
    """A tool hung, or exited with an error; the text is what it printed."""


def run(command: Sequence[str | Path], text: str = "") -> str:
    try:
        done = subprocess.run(
            command, input=text, capture_output=True, text=True, check=False, timeout=HANG_SECONDS
        )
    except subprocess.TimeoutExpired as error:
        raise ToolError(f"{command[0]} did not finish in {HANG_SECONDS} s") from error
    if done.returncode:
        raise ToolError(f"{command[0]} exited with {done.returncode}:\n{done.stderr[:6000]}")
    return done.stdout


def opt(module: str, *flags: str) -> str:
    return run([*OPT, *flags], module)


def apply_sequences(module: str, *sequences: str, flags: Sequence[str] = ()) -> str:
    entries = [f"--transform-interpreter=entry-point={name}" for name in sequences]
    return opt(module, *flags, PRELOAD, *entries)


@functools.cache
def version() -> str:
    """LLVM's version, default target and host processor."""
    return run([LLVM / "bin/llc", "--version"]).partition("Registered Targets")[0]


def translate(llvm_dialect: str) -> str:
    return run([LLVM / "bin/mlir-translate", "--mlir-to-llvmir"], llvm_dialect)


def compile_object(
    llvm_dialect: str, output: Path, llc_flags: Sequence[str], *, optimize: bool = False
) -> None:
    llvm_ir = translate(llvm_dialect)
    if optimize:
        triple = version().partition("Default target:")[2].split()[0]
        llvm_ir = run([LLVM / "bin/opt", "-S", f"-mtriple={triple}", *llc_flags], llvm_ir)
    llc(llvm_ir, output, llc_flags)


def llc(llvm_ir: str, output: Path, flags: Sequence[str]) -> None:
    run([LLVM / "bin/llc", "-filetype=obj", "-relocation-model=pic", *flags, "-o", output], llvm_ir)
