"""What every benchmark's tables and charts have in common."""

import os
import platform
import re
import shlex
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from devtools import toolchain

MANUAL = toolchain.ROOT / "docs/performance.md"
FIGURES = toolchain.ROOT / "docs/performance"

# Told apart under the common forms of colour blindness. The first is Relayout's.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#777777")


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A Markdown table whose columns line up, so that it reads well in a terminal too."""
    cells = [list(header), *([str(cell) for cell in row] for row in rows)]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in cells)


def hardware() -> str:
    """One sentence on the machine and the compiler."""
    name = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    host = toolchain.version().partition("Host CPU:")[2].strip()
    caches = [
        f"L{(index / 'level').read_text().strip()} {(index / 'size').read_text().strip()}iB"
        for index in sorted(Path("/sys/devices/system/cpu/cpu0/cache").glob("index*"))
        if (index / "type").read_text().strip() != "Instruction"
    ]
    return (
        f"{name[1] if name else platform.machine()} ({host}), {os.cpu_count()} cores, "
        f"{', '.join(caches)}; {toolchain.version().splitlines()[0].strip()}."
    )


def publish(section: str, text: str, page: Path = MANUAL) -> None:
    """Replaces what stands between `<!-- section -->` and `<!-- /section -->` in `page`."""
    start, end = f"<!-- {section} -->", f"<!-- /{section} -->"
    before, _, rest = page.read_text().partition(start)
    _, found, after = rest.partition(end)
    if not found:
        raise ValueError(f"{page} has no {start} followed by {end}")
    page.write_text(f"{before}{start}\n{text}\n{end}{after}")


def conclude(
    section: str, text: str, published: bool, versions: Mapping[str, str] | None = None
) -> None:
    """Prints a benchmark's summary. If `published`, puts it in the manual with its provenance."""
    print(f"\n{text}")
    if published:
        command = shlex.join(["python", *sys.orig_argv[1:]])
        peers = ", ".join(f"{name} {version}" for name, version in (versions or {}).items())
        source = f"Measured by `{command}` on {hardware()}" + (f" Peers: {peers}." if peers else "")
        publish(section, f"{text}\n\n{source}")


def run(main: Callable[[], int]) -> None:
    """Exits with what `main` returns, or with the message of a tool that failed."""
    if not toolchain.PLUGIN.exists():
        sys.exit(f"{toolchain.PLUGIN} is missing. Run scripts/demo, or set RELAYOUT_BUILD.")
    try:
        sys.exit(main())
    except toolchain.ToolError as error:
        sys.exit(str(error))
