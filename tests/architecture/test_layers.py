"""Includes point one way, and engines neither read files nor print."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]

ENGINES = {"md", "cluster", "ensemble"}
BELOW_ENGINES = {"core", "cpu", "gpu", "parallel", "tune"}
BELOW_RUN = BELOW_ENGINES | ENGINES | {"io", "analysis"}
MAY_INCLUDE = {
    "core": set(),
    **{layer: {"core"} for layer in ("cpu", "gpu", "parallel", "tune", "io", "analysis")},
    **dict.fromkeys(ENGINES, BELOW_ENGINES),
    "run": BELOW_RUN,
    "grape6": BELOW_ENGINES | {"cluster"},
    "cli": BELOW_RUN | {"run"},
}
PUBLIC_CORE = {"error.hpp", "version.hpp"}

INCLUDE = re.compile(r'^\s*#\s*include\s*[<"]([^>"]+)[>"]', re.MULTILINE)
COMMENT_OR_STRING = re.compile(r'//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"', re.DOTALL)
FILES_OR_PRINTING = re.compile(
    r"<(?:fstream|iostream|filesystem|print)>"
    r"|\b(?:std::(?:cout|cerr|clog|print(?:ln)?)|fmt::print(?:ln)?|std::[io]?fstream)\b"
    r"|\b(?:f?printf|f?puts|fopen|fread|fwrite|perror)\s*\("
)
CUDA_OR_HIGHWAY = re.compile(r"cuda|cub/|thrust/|cooperative_groups|hwy/")


def sources(*folders):
    """Each source file's path from the root, with its text."""
    found = {
        path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
        for folder in folders
        for path in (ROOT / folder).rglob("*")
        if path.suffix in {".hpp", ".cpp", ".cu", ".cuh", ".inc"}
    }
    assert found, f"no sources in {folders}"
    return found


def layer_of(header):
    """The layer of a path as an #include spells it, or None for another project's header."""
    first, _, rest = header.partition("/")
    if first != "warpstep":
        return first if first in MAY_INCLUDE else None
    if rest.startswith("tune"):
        return "tune"
    return "core" if rest in PUBLIC_CORE else "run"


def wrong_includes(path, text):
    own = layer_of(path.partition("/")[2])
    assert own is not None, f"{path} is in no known layer"
    allowed = MAY_INCLUDE[own] | {own, None}
    return [
        header
        for header in INCLUDE.findall(text)
        if ".." in header or layer_of(header) not in allowed
    ]


def files_or_printing(text):
    return FILES_OR_PRINTING.findall(COMMENT_OR_STRING.sub("", text))


def private_includes(path, text):
    """What a user of a public header would need besides the installed headers."""
    return [
        header
        for header in INCLUDE.findall(text)
        if header.partition("/")[0] in MAY_INCLUDE
        or (CUDA_OR_HIGHWAY.search(header) and path != "include/warpstep/tune/cuda.hpp")
    ]


def faults(check, *folders):
    return {path: found for path, text in sources(*folders).items() if (found := check(path, text))}


def test_includes_point_one_way():
    assert faults(wrong_includes, "src", "include") == {}


def test_engines_neither_read_files_nor_print():
    assert faults(lambda _, text: files_or_printing(text), *(f"src/{e}" for e in ENGINES)) == {}


def test_public_headers_need_no_cuda_highway_or_private_header():
    assert faults(private_includes, "include") == {}


@pytest.mark.parametrize(
    ("path", "header"),
    [
        ("src/core/box.cpp", "md/state.hpp"),
        ("src/tune/search.cpp", "gpu/buffer.hpp"),
        ("src/md/state.cpp", "io/read.hpp"),
        ("src/md/state.cpp", "cluster/state.hpp"),
        ("src/md/state.cpp", "warpstep/run.hpp"),
        ("src/io/read.cpp", "../md/state.hpp"),
        ("src/run/node.cpp", "cli/run.hpp"),
    ],
)
def test_an_include_against_the_direction_is_found(path, header):
    assert wrong_includes(path, f'#include <vector>\n#include "{header}"\n') == [header]


def test_printing_and_leaking_headers_are_found():
    assert files_or_printing('fmt::print("a"); // std::cout\n') == ["fmt::print"]
    assert private_includes("include/warpstep/run.hpp", "#include <hwy/highway.h>\n")
