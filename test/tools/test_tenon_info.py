import pytest

from harness import PREFIX, run


def test_the_overview_shows_each_bundled_component_with_its_priority():
    shown = run("tenon_info").stdout
    plugins = list((PREFIX / "lib" / "tenon").glob("mca_*.so"))
    assert plugins
    for path in plugins:
        _, framework, name = path.stem.split("_", 2)
        assert f"MCA {framework}: {name} (priority " in shown


def test_scripts_for_open_mpi_find_what_they_search_for():
    lines = run("ompi_info", "--parsable", "--all", "--level", 9).stdout.splitlines()
    assert "mca:mpi:base:param:mpi_built_with_cuda_support:value:false" in lines
    assert run("ompi_info", "--path", "libdir").stdout == f"libdir: {PREFIX}/lib\n"
    assert run("ompi_info", "--version").stdout.startswith("Tenon ")


def test_param_shows_value_source_and_help_of_one_component():
    shown = run("tenon_info", "--param", "btl", "self", env={"TENON_MCA_btl_self_priority": 3}).stdout
    assert 'btl_self_priority = "3" (int, from the environment; the default is ' in shown
    assert "highest first" in shown and "btl_sm" not in shown


@pytest.mark.parametrize("arguments, fault", [
    ("--param btl nonesuch", 'no btl component "nonesuch"'),
    ("--param nonesuch all", "the first word may be: all, "),
    ("--path nonesuch", 'no folder "nonesuch"'),
    ("--mca btl", "needs a name and a value"),
    ("--nonesuch", "unrecognized option"),
    ("nonesuch", "unexpected argument"),
])
def test_bad_arguments_are_named(arguments, fault):
    assert fault in run("tenon_info", *arguments.split(), status=1).stderr
