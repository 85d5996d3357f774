"""Checks the rules that keep Tenon's layers apart. Usage: layering.py PREFIX, from the top of the source."""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

# A file may include headers of its own layer and of those before it.
LIBRARY_LAYERS = ["base", "mca", "framework", "core"]
TOP_LAYERS = ["components", "bindings", "tools"]
FOREIGN_NAMES = Path("mca/foreign.c")
LONGEST_FILE = 600


def sources(*folders: str) -> list[Path]:
    return sorted(path for folder in folders for path in Path(folder).rglob("*.[ch]"))


def includes(path: Path) -> list[str]:
    return re.findall(r'^\s*#\s*include\s+"([^"]+)"', path.read_text(), re.MULTILINE)


def code_of(path: Path) -> str:
    return re.sub(r"/\*.*?\*/", "", path.read_text(), flags=re.DOTALL)


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def check_direction() -> Iterator[str]:
    for path in sources(*LIBRARY_LAYERS, *TOP_LAYERS):
        layer = path.parts[0]
        below = LIBRARY_LAYERS[:LIBRARY_LAYERS.index(layer)] if layer in LIBRARY_LAYERS else LIBRARY_LAYERS
        for header in includes(path):
            used = header.split("/")[0]
            if used in LIBRARY_LAYERS + TOP_LAYERS and used not in [layer, *below]:
                yield f"{path}: {layer} may not include {header}"


def check_privilege(kit: Path) -> Iterator[str]:
    for path in sources("components", "examples/components"):
        own_folder = Path(*path.parts[:3])
        for header in includes(path):
            is_own = (path.parent / header).exists() or Path(header).is_relative_to(own_folder)
            if ".." in header or not (is_own or (kit / header).exists()):
                yield f"{path}: includes {header}, which is neither its own nor installed"
    for path in sources(str(kit)):
        for header in includes(path):
            if not (kit / header).exists():
                yield f"{path.relative_to(kit)}: is installed, but includes {header}, which is not"


def check_names() -> Iterator[str]:
    components = [(path.parts[1], path.parts[2]) for path in Path("components").glob("*/*/local.mk")]
    for path in sources(*LIBRARY_LAYERS, "components", "bindings"):
        code = code_of(path)
        for framework, name in components:
            if path == FOREIGN_NAMES or path.parts[:3] == ("components", framework, name):
                continue
            # Its file or folder, or its name or one of its parameters as a whole string.
            mention = rf'mca_{framework}_{name}\.so|components/{framework}/{name}\b|"{framework}_{name}(_\w+)?"'
            if re.search(mention, code):
                yield f"{path}: names the component {framework}/{name}"


def check_links(library_folder: Path) -> Iterator[str]:
    plugins = sorted((library_folder / "tenon").glob("mca_*.so"))
    for path in [*library_folder.glob("*.so"), *plugins]:
        needed = re.findall(r"NEEDED\s+(\S+)", output_of("objdump", "-p", path))
        if any(name.startswith("mca_") for name in needed):
            yield f"{path.name}: links to a plugin"
        if path in plugins and not any(name.startswith("libtenon.so") for name in needed):
            yield f"{path.name}: does not link to libtenon"
    for symbol in re.findall(r"\bP?MPI_\w+", output_of("nm", "-D", library_folder / "libtenon.so")):
        yield f"libtenon.so: has the symbol {symbol}"


def check_lengths() -> Iterator[str]:
    for path in sources(*LIBRARY_LAYERS, *TOP_LAYERS):
        if len(path.read_text().splitlines()) > LONGEST_FILE:
            yield f"{path}: is longer than {LONGEST_FILE} lines"


def main() -> int:
    prefix = Path(sys.argv[1])
    faults = [*check_direction(), *check_privilege(prefix / "include" / "tenon"), *check_names(),
              *check_links(prefix / "lib"), *check_lengths()]
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
