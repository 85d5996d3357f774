"""Compares the plugin ABI of an installed tree with the committed baseline. Usage: abi.py [--refresh] PREFIX

The ABI is what the installed headers declare. A probe library has one variable for each of their types,
functions and variables, so libabigail sees all of that and nothing private, however Tenon was compiled.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
BASELINE = HERE / "plugin.abi"


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def probe_source(prefix: Path) -> str:
    kit = prefix / "include" / "tenon"
    headers = sorted(kit.rglob("*.h"))
    code = re.sub(r"/\*.*?\*/", "", "".join(path.read_text() for path in headers), flags=re.DOTALL)
    exported = set(re.findall(r" (\w+)@@", run("nm", "-D", "--defined-only", prefix / "lib" / "libtenon.so")))

    lines = [f'#include "{path.relative_to(kit)}"' for path in headers]
    for name in sorted(exported & set(re.findall(r"\w+", code))):
        lines.append(f"__typeof__({name}) *symbol_{name};")
    for kind, name in sorted(set(re.findall(r"\b(struct|union|enum) (?:__attribute__\S+ )?(\w+) \{", code))):
        lines.append(f"{kind} {name} *type_{name};")
    return "\n".join(lines) + "\n"


def describe(prefix: Path, folder: Path) -> str:
    (folder / "probe.c").write_text(probe_source(prefix))
    run("gcc", "-g", "-shared", "-fPIC", "-nostdlib", "-D_GNU_SOURCE", f"-I{prefix}/include/tenon",
        *run("pkg-config", "--cflags", "pmix").split(), f"-fdebug-prefix-map={folder}=.",
        folder / "probe.c", "-o", folder / "probe.so")
    return run("abidw", "--no-architecture", "--no-corpus-path", "--no-comp-dir-path", "--no-show-locs",
               "--no-parameter-names", "--no-elf-needed", "--type-id-style", "hash", folder / "probe.so")


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        current = BASELINE if "--refresh" in sys.argv else Path(folder) / "current.abi"
        current.write_text(describe(Path(sys.argv[-1]).resolve(), Path(folder)))
        differences = subprocess.run(["abidiff", "--no-added-syms", "--leaf-changes-only", BASELINE, current])
    if differences.returncode != 0:
        print("The plugin ABI has changed. If built plugins still work, as when a table grew at its end, run\n"
              "`make -C build abi-baseline` and commit the result.")
    return differences.returncode


if __name__ == "__main__":
    sys.exit(main())
