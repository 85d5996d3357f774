"""Writes an ABI's abi.h: its types and constants, and the functions that translate them for the core."""

from pathlib import Path

from constants import Constant
from header import declarations
from kinds import ENUMERATIONS, HANDLES, MASKS


def converter(result: str, name: str, parameter: str, *statements: str) -> str:
    body = "".join(f"    {statement}\n" for statement in statements)
    return f"\nstatic inline {result} {name}({parameter} value)\n{{\n{body}}}\n"


def standard_converters() -> str:
    text = ""
    for name, handle in HANDLES.items():
        text += converter("uintptr_t", f"{name}_from_c", handle.c, "return (uintptr_t)value;")
        text += converter(handle.c, f"{name}_to_c", "uintptr_t", f"return ({handle.c})value;")
        text += converter("uintptr_t", f"{name}_from_f", "int", "return (uint32_t)value;")
        text += converter("int", f"{name}_to_f", "uintptr_t", "return (int)value;")
    for name in ENUMERATIONS | MASKS:
        text += "".join(f"#define {name}_{way}(value) (value)\n" for way in ("from_c", "to_c", "from_f", "to_f"))
    return text


def standard_header(source: Path, constants: list[Constant]) -> str:
    flags = "#define ABI_IS_STANDARD 1\n#define ABI_HAS_LARGE_COUNTS 1\n"
    return "#pragma once\n" + flags + declarations(source, "standard", constants) + standard_converters()
