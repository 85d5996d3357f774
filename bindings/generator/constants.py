"""Reads the constants of the standard ABI, and the values that another ABI gives them."""

import re
from dataclasses import dataclass
from pathlib import Path

from kinds import HANDLES


@dataclass(frozen=True)
class Constant:
    name: str
    group: str
    # As framework/constants.h spells it.
    text: str

    @property
    def is_pointer(self) -> bool:
        return "*" in self.text

    @property
    def number(self) -> int:
        return int(self.text.strip("()"), 0)

    @property
    def handle(self) -> str | None:
        """The sort of object, if this is a predefined handle."""
        return next((name for name, h in HANDLES.items() if self.group == f"Handles: {h.c}"), None)


@dataclass(frozen=True)
class Value:
    # A number, or the name of the exported object whose address is the handle.
    c: str
    f: str


def read_constants(path: Path) -> list[Constant]:
    constants = []
    group = ""
    for line in path.read_text().splitlines():
        if heading := re.fullmatch(r"/\* (.*) \*/", line):
            group = heading[1]
        elif definition := re.fullmatch(r"#define TENON_(\w+) (.*)", line):
            constants.append(Constant(definition[1], group, definition[2]))
    return constants


def read_values(path: Path) -> dict[str, Value]:
    """Each line has a constant's name, its value in C and, if that differs, its value in Fortran."""
    rows = [line.split() for line in path.read_text().splitlines() if line and not line.startswith("#")]
    return {row[0]: Value(row[1], row[-1]) for row in rows}
