"""What an installation offers besides the library, and that it survives being moved."""

import shutil

import pytest

from harness import PREFIX, ROOT, run

pytestmark = pytest.mark.uninstrumented


@pytest.fixture(scope="module")
def moved(tmp_path_factory):
    return shutil.copytree(PREFIX, tmp_path_factory.mktemp("moved") / "déjà vu", symlinks=True)


def test_a_moved_tree_builds_and_runs_with_its_own_parts(moved, tmp_path):
    run(moved / "bin/mpicc", moved / "share/tenon/examples/hello.c", "-o", tmp_path / "hello")
    job = run(moved / "bin/mpiexec", "-n", 2, "--mca", "btl_base_verbose", 1, tmp_path / "hello")
    assert "Hello from rank 1 of 2" in job.stdout
    assert f"from {moved}/lib/tenon/mca_btl_sm.so" in job.stderr
    for binary in moved / "bin/mpiexec", moved / "libexec/tenon/conformance", tmp_path / "hello":
        libraries = run("ldd", binary).stdout
        assert f"libtenon.so.1 => {moved}/" in libraries and str(PREFIX) not in libraries


def test_the_modulefile_points_into_a_moved_tree(moved):
    script = 'eval "$(modulecmd bash load tenon)" && command -v mpicc && echo "$PKG_CONFIG_PATH"'
    env = {"MODULEPATH": moved / "share/modulefiles", "PKG_CONFIG_PATH": None}
    assert run("bash", "-c", script, env=env).stdout == f"{moved}/bin/mpicc\n{moved}/lib/pkgconfig\n"


def test_every_tool_has_a_manual_page():
    for tool in (PREFIX / "bin").iterdir():
        assert ".SH NAME" in (PREFIX / "share/man/man1" / f"{tool.name}.1").read_text()


@pytest.mark.parametrize("words, completions", [
    ("--mca btl_self_pri", "btl_self_priority"),
    ("-n 2 --mca bsend ^arena,h", "^arena,heap"),
    ("--mca mpi_param_check f", "false"),
    ("./program", ""),
])
def test_the_shell_completes_parameters(words, completions):
    script = f"""source {PREFIX}/share/bash-completion/completions/mpiexec
        COMP_WORDS=(mpiexec {words}) && COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        _tenon_complete; echo "${{COMPREPLY[@]}}" """
    assert run("bash", "-c", script).stdout.strip() == completions


def test_install_and_uninstall_spare_an_edited_site_file(tmp_path):
    def make(target):
        run("make", "-C", PREFIX.parent, "-o", "Makefile", f"{target}-site-file", f"sysconfdir={tmp_path}")

    site_file = tmp_path / "tenon-mca-params.conf"
    make("install")
    assert site_file.read_text() == (ROOT / "etc" / site_file.name).read_text()
    make("uninstall")
    assert not site_file.exists()

    site_file.write_text("btl = ^ofi\n")
    for target in "install", "uninstall":
        make(target)
        assert site_file.read_text() == "btl = ^ofi\n"
