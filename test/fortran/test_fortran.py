import pytest

from harness import C_FLAGS, PREFIX, TEST, mpiexec, run

HERE = TEST / "fortran"


def test_c_and_all_three_interfaces_share_objects_and_are_profiled_once(tmp_path):
    run("mpicc", *C_FLAGS, "-c", HERE / "mixed.c", cwd=tmp_path)
    run("mpif90", "mixed.o", HERE / "mixed_parts.f90", "-o", "mixed", cwd=tmp_path)
    mpiexec("-n", 1, tmp_path / "mixed")


def compile_statements(folder, module, *statements, status):
    comm = "type(MPI_Comm)" if module == "mpi_f08" else "integer"
    lines = [f"use {module}", "implicit none", f"{comm} :: comm", "integer :: i, e", "real :: r(2, 2)"]
    (folder / "a.f90").write_text("\n".join([*lines, *statements, "end", ""]))
    return run("mpifort", "-fsyntax-only", "a.f90", cwd=folder, status=status)


@pytest.mark.parametrize("module", ["mpi", "mpi_f08"])
def test_buffers_of_any_type_and_rank_compile(tmp_path, module):
    sends = [
        f"call MPI_Send({buffer}, 1, MPI_BYTE, 0, 0, comm, e)" for buffer in ("i", "r", "r(1, :)", "'x'")
    ]
    assert compile_statements(tmp_path, module, *sends, status=0).stderr == ""


@pytest.mark.parametrize("module", ["mpi", "mpi_f08"])
@pytest.mark.parametrize(
    "call", ["MPI_Comm_rank(comm, r(1, 1), e)", "MPI_Send(r, 1.0, MPI_REAL, 0, 0, comm, e)"]
)
def test_argument_of_the_wrong_type_does_not_compile(tmp_path, module, call):
    assert "Error" in compile_statements(tmp_path, module, f"call {call}", status=1).stderr


@pytest.mark.parametrize("name", ["fixed.f", "free.f90"])
def test_include_file_is_standard_in_both_forms(tmp_path, name):
    (tmp_path / name).write_text("      program p\n      implicit none\n      include 'mpif.h'\n      end\n")
    assert run("mpif77", "-std=f95", "-fsyntax-only", name, cwd=tmp_path).stderr == ""


def test_each_mangling_is_a_weak_alias_of_its_profiling_twin():
    lines = run("nm", "-D", "--defined-only", PREFIX / "lib" / "libtenon_fortran.so").stdout.splitlines()
    symbols = {name: (address, kind) for address, kind, name in map(str.split, lines)}
    for name in [
        "MPI_INFO_FREE",
        "mpi_info_free",
        "mpi_info_free_",
        "mpi_info_free__",
        "MPI_Info_free_f",
        "MPI_Info_free_f08",
        "mpi_info_free_f08_",
        "MPI_Isend_f08ts",
        "mpi_isend_c_f08ts_",
    ]:
        twin = ("p" if name.islower() else "P") + name
        assert symbols[name] == (symbols[twin][0], "W") and symbols[twin][1] == "T"


def test_cmake_finds_all_three_interfaces(tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.10)\nproject(p Fortran)\nfind_package(MPI REQUIRED)\n"
        'message("found ${MPI_Fortran_HAVE_F77_HEADER} ${MPI_Fortran_HAVE_F90_MODULE} '
        '${MPI_Fortran_HAVE_F08_MODULE} ${MPI_Fortran_LIB_NAMES}")\n'
    )
    assert "found TRUE TRUE TRUE tenon_fortran" in run("cmake", "-B", "build", cwd=tmp_path).stderr


def test_libraries_that_are_loaded_privately_share_the_sentinels(tmp_path):
    source = "subroutine locate(address)\nuse mpi\ninteger(8) address\naddress = loc(MPI_IN_PLACE)\nend\n"
    (tmp_path / "a.f90").write_text(source)
    run("mpifort", "-shared", "-fPIC", "a.f90", "-o", "a.so", cwd=tmp_path)
    assert "U tenon_in_place_" in run("nm", "-D", tmp_path / "a.so").stdout
