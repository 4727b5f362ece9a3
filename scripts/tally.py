"""Sums up the reports that stages.sh leaves in a folder, and fails if a check did."""

import sys
from pathlib import Path
from xml.etree import ElementTree


def count(status: Path) -> tuple[int, int]:
    """How many checks of one stage passed and failed."""
    succeeded = int(status.read_text()) == 0
    report = status.with_suffix(".xml")
    if not report.exists():
        return (1, 0) if succeeded else (0, 1)
    cases = [{child.tag for child in case} for case in ElementTree.parse(report).iter("testcase")]
    passed = sum(not tags & {"failure", "error", "skipped"} for tags in cases)
    failed = sum(bool(tags & {"failure", "error"}) for tags in cases)
    return passed, failed if succeeded else max(failed, 1)


def main() -> int:
    counts = {status.stem: count(status) for status in sorted(Path(sys.argv[1]).glob("*.status"))}
    failing = [name for name, (_, failed) in counts.items() if failed]
    if failing:
        print("Failed:", ", ".join(failing))
    print(
        sum(p for p, _ in counts.values()), "passed,", sum(f for _, f in counts.values()), "failed"
    )
    return bool(failing)


if __name__ == "__main__":
    sys.exit(main())
