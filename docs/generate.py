"""Writes the pages that come from the tools themselves. Usage: generate.py [--check] PREFIX"""

import os
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

DOCS = Path(__file__).resolve().parent

MANUAL_TITLES = {
    "mpiexec": "start an MPI job",
    "tenon_check": "check a Tenon plugin against its framework's contracts",
    "tenon_heatmap": "draw the traffic that Tenon's monitor recorded",
    "tenon_info": "show Tenon's components and parameters",
    "tenon_tune": "measure collective algorithms and write tuning rules",
}

INTRODUCTION = """\
# Parameters

Every parameter of the bundled components, as `tenon_info --all` shows it. [Configuration](configuration.md)
tells how to set one. `make -C build docs` writes this page.

Each framework also has `FRAMEWORK`, the list of components to use or to leave out, and `FRAMEWORK_base_verbose`.
Each component has `FRAMEWORK_NAME_priority`, whose default is in the first table.
"""


def run(*command: str | Path) -> str:
    """Runs a tool with no settings of the user's, in a terminal of fixed width."""
    clean = {"PATH": os.environ["PATH"], "COLUMNS": "100", "SOURCE_DATE_EPOCH": "0"}
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, env=clean).stdout


def row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |\n"


def heading(title: str, *columns: str) -> str:
    return f"\n## {title}\n\n" + row(*columns) + "|---" * len(columns) + "|\n"


def parameter_row(name: str, fields: dict[str, str]) -> str:
    values = ", ".join(f"`{choice}`" for choice in fields.get("choices", "").split(",") if choice)
    default = f"`{fields['default']}`" if fields["default"] else "empty"
    return row(f"`{name}`", values or fields["type"], default, fields["help"])


def parameters_page(prefix: Path) -> str:
    components: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    parameters: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for line in run(prefix / "bin" / "tenon_info", "--parsable", "--all").splitlines():
        if line.startswith("mca:"):
            _, framework, component, field, rest = line.split(":", 4)
            if field == "param":
                name, field, rest = rest.split(":", 2)
                if name not in (framework, f"{framework}_base_verbose", f"{framework}_{component}_priority"):
                    parameters[framework, name][field] = rest
            else:
                components[framework, component][field] = rest

    page = INTRODUCTION + heading("Components", "Component", "Priority", "What it does")
    for (framework, name), fields in components.items():
        page += row(f"`{framework}/{name}`", fields["priority"], fields["summary"])
    for group in sorted({framework for framework, _ in parameters}):
        page += heading(group, "Parameter", "Values", "Default", "Meaning")
        page += "".join(parameter_row(name, fields) for (owner, name), fields in parameters.items()
                        if owner == group)
    return page


def manual_page(tool: Path) -> str:
    text = run("help2man", "--no-info", "--version-string= ", f"--name={MANUAL_TITLES[tool.name]}", tool)
    # The first two lines hold a date and help2man's version.
    return f'.\\" Written by make docs, from --help.\n.TH {tool.name.upper()} 1 "" Tenon\n' + text.split("\n", 2)[2]


def main() -> int:
    prefix = Path(sys.argv[-1]).resolve()
    pages = {DOCS / "man" / f"{name}.1": manual_page(prefix / "bin" / name) for name in MANUAL_TITLES}
    pages[DOCS / "parameters.md"] = parameters_page(prefix)
    stale = [path for path, text in pages.items() if not path.exists() or path.read_text() != text]
    for path in stale:
        if "--check" in sys.argv:
            print(f"{path} is out of date; run `make -C build docs` and commit the result")
        else:
            path.write_text(pages[path])
    return 1 if stale and "--check" in sys.argv else 0


if __name__ == "__main__":
    sys.exit(main())
