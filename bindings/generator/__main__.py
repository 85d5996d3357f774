"""Generates the bindings: python3 bindings/generator OUTPUT_FOLDER"""

import sys
import zlib
from pathlib import Path

from constants import read_constants
from converters import standard_files, vendor_files
from entries import area_source, handle_conversion_source
from fortran import fortran_files
from header import mpi_header
from table import Area, read_table

SOURCE = Path(__file__).resolve().parent.parent
# Automake needs a fixed list of sources, so each area is included by one of these.
PARTS = 6


def entry_sources(areas: list[Area], language: str) -> dict[str, str]:
    files = {f"{language}/part{part}.c": "/* A share of the entry points. */\n" for part in range(PARTS)}
    for area in areas:
        files[f"{language}/{area.name}.inc"] = area_source(area, language == "fortran")
        part = zlib.crc32(area.name.encode()) % PARTS
        files[f"{language}/part{part}.c"] += f'#include "{area.name}.inc"\n'
    return files


def generate() -> dict[str, str]:
    areas = read_table(SOURCE / "api")
    constants = read_constants(SOURCE.parent / "framework" / "constants.h")
    return {
        "include/mpi.h": mpi_header(SOURCE, constants, areas),
        "c/handles.c": handle_conversion_source(),
        **entry_sources(areas, "c"),
        **entry_sources(areas, "fortran"),
        **fortran_files(SOURCE, constants, areas),
        **standard_files(SOURCE, constants),
        **vendor_files(SOURCE, "openmpi", constants),
        **vendor_files(SOURCE, "mpich", constants),
    }


def main() -> None:
    for name, text in generate().items():
        path = Path(sys.argv[1]) / name
        # An unchanged file keeps its time, so that make does not compile it again.
        if not path.exists() or path.read_text() != text:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)


if __name__ == "__main__":
    main()
