"""Keeps the manual true. CONTRIBUTING.md says how its code blocks are read."""

import os
import re
import subprocess
from dataclasses import dataclass

import pytest

from devtools import toolchain

ROOT = toolchain.ROOT
PAGES = ["README.md", "CONTRIBUTING.md"] + [
    f"docs/{name}.md"
    for name in ["tutorial", "sequences", "moving-from-upstream", "embedding", "relayout-run"]
]
ALL_PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
# These install or build. They are what runs this test, or scripts/check-packaging does their like.
BUILD_COMMAND = re.compile(r"^(scripts/|\.ci/|cmake |cpack |sudo |git ).*", re.MULTILINE)


@dataclass
class Block:
    language: str
    text: str

    @property
    def file_name(self):
        named = re.match(r"// ([\w-]+\.mlir)\b", self.text)
        return named and named[1]


def read_blocks(page):
    fences = re.findall(r"^ *```(\w*)\n(.*?)^ *```", (ROOT / page).read_text(), re.M | re.S)
    return [Block(*fence) for fence in fences]


def without_measurements(text):
    text = re.sub(r"\d+\.\d+( (us|ms|s)\b)?", "#", text)
    return [" ".join(line.split()) for line in text.splitlines() if line.strip()]


@pytest.mark.parametrize("page", PAGES)
def test_commands_run_and_print_what_is_shown(page, tmp_path):
    (tmp_path / "build").symlink_to(toolchain.BUILD)
    for folder in ["examples", "transform-scripts"]:
        (tmp_path / folder).symlink_to(ROOT / folder)
    tools = [toolchain.BUILD / "bin", toolchain.LLVM / "bin", os.environ["PATH"]]
    environment = os.environ | {"PATH": os.pathsep.join(map(str, tools))}

    printed = []
    for block in read_blocks(page):
        if block.language == "mlir":
            toolchain.opt(block.text, "--allow-unregistered-dialect")
            if block.file_name:
                (tmp_path / block.file_name).write_text(block.text)
        elif block.language == "sh":
            for script in re.findall(r"^(?:scripts|\.ci)/\S+", block.text, re.MULTILINE):
                assert os.access(ROOT / script, os.X_OK)
            command = ["bash", "-euo", "pipefail", "-c", BUILD_COMMAND.sub("", block.text)]
            done = subprocess.run(
                command, cwd=tmp_path, env=environment, capture_output=True, text=True
            )
            assert done.returncode == 0, block.text + done.stdout + done.stderr
            printed = without_measurements(done.stdout + done.stderr)
        elif block.language == "output":
            for line in without_measurements(block.text):
                assert line in printed


@pytest.mark.parametrize("page", PAGES)
def test_snippets_come_from_code_that_is_built(page):
    def flatten(text):
        return " ".join(text.split())

    sources = [*(ROOT / "examples/downstream").iterdir(), ROOT / "lib/Fusion/Link.cpp"]
    built = flatten(" ".join(path.read_text() for path in sources if path.is_file()))
    for block in read_blocks(page):
        if block.language in ["c", "cpp", "cmake"]:
            assert flatten(block.text) in built


@pytest.mark.parametrize("page", ALL_PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(), flags=re.S)
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", prose):
        assert (page.parent / target).exists(), target


def test_op_reference_is_current():
    generated = (toolchain.BUILD / "docs/ops.md").read_text()
    fix = "run: cmake --build build --target update-op-reference"
    assert (ROOT / "docs/ops.md").read_text() == generated, fix


def test_every_sequence_is_documented():
    declared = (toolchain.BUILD / "share/relayout/declarations.mlir").read_text()
    pattern = r"@relayout_\w+"
    documented = re.findall(pattern, (ROOT / "docs/sequences.md").read_text())
    assert set(documented) == set(re.findall(pattern, declared))


def test_every_flag_of_relayout_run_is_documented():
    usage = toolchain.run([toolchain.BUILD / "bin/relayout-run", "--help"])
    flags = re.findall(r"^  (--[\w-]+)", usage.partition("\nOptions:")[2], re.MULTILINE)
    page = (ROOT / "docs/relayout-run.md").read_text()
    assert set(flags) == set(re.findall(r"^\| `(--[\w-]+)", page, re.MULTILINE))
