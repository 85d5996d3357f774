"""All of MPI 5.0's C interface is declared and exported."""

import re

import pytest

from harness import PREFIX, TEST, run


def words(name):
    lines = (TEST / "bindings" / name).read_text().splitlines()
    return [word for line in lines if not line.startswith("#") for word in line.split()]


SMALL_FORMS = {word.rstrip("+") for word in words("procedures.txt")}
PROCEDURES = SMALL_FORMS | {word[:-1] + "_c" for word in words("procedures.txt") if word.endswith("+")}


def exported(library, kind):
    lines = run("nm", "-D", "--defined-only", PREFIX / "lib" / library).stdout.splitlines()
    return {name for _, its_kind, name in map(str.split, lines) if its_kind == kind}


def test_library_exports_exactly_the_procedures_as_weak_aliases_of_profiling_names():
    assert exported("libmpi_abi.so.1", "W") == {f"MPI_{name}" for name in PROCEDURES}
    assert exported("libmpi_abi.so.1", "T") == {f"PMPI_{name}" for name in PROCEDURES}


@pytest.mark.parametrize(
    "library, names", [("openmpi/libmpi.so.40", SMALL_FORMS), ("mpich/libmpi.so.12", PROCEDURES)]
)
def test_vendor_libraries_export_every_procedure(library, names):
    assert {f"MPI_{name}" for name in names} <= exported(f"tenon-abi/{library}", "W")


@pytest.mark.parametrize(
    "compiler, name, standard", [("mpicc", "all.c", "c99"), ("mpicxx", "all.cc", "c++11")]
)
def test_header_declares_every_procedure_and_has_the_values_of_the_abi(tmp_path, compiler, name, standard):
    lines = ["#include <mpi.h>", "#include <stdio.h>", "int main(void) {"]
    lines += [f"(void){prefix}{procedure};" for procedure in PROCEDURES for prefix in ("&MPI_", "&PMPI_")]
    constants = words("constants.txt")
    for constant in constants:
        short = constant.partition("=")[0]
        lines.append(f'printf("{short}=%ld\\n", (long)MPI_{short});')
    (tmp_path / name).write_text("\n".join([*lines, "}", ""]))
    run(compiler, f"-std={standard}", "-pedantic", "-Wall", "-Werror", name, "-o", "all", cwd=tmp_path)
    assert run(tmp_path / "all").stdout.split() == constants


def test_buffers_that_are_only_read_are_const():
    header = (PREFIX / "include/mpi.h").read_text()
    readers = re.findall(r"\bMPI_(?:Unpack|File_i?write|\w*[sS]end)\w*\(([^;]*)\);", header)
    assert len(readers) > 60
    assert not [text for text in readers if "void *" in text and "const void *" not in text and "recvtag" not in text]
