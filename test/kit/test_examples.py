"""The example components, built from the installed tree alone, and tenon_check's verdict on them."""

import shutil

import pytest

from harness import PREFIX, build_once, build_program, mpiexec, run

pytestmark = pytest.mark.uninstrumented

# For each framework: a setting of the example's parameter, and what shows that it served the program.
EXAMPLES = {
    "pml": ("pml_example_threshold 100K", "rank 1: MPI_Bsend sends 200000 bytes to rank 2"),
    "btl": ("btl_example_eager_limit 1K", "rank 1: btl: example reaches rank 2"),
    "coll": ("coll_example_width 1", "wide_tree"),
    "bsend": ("bsend_example_extra 1", "rank 1: buffered sends needed 200096 of 400000 bytes"),
    "dpm": ("dpm_example_folder names", "rank 0: dpm: example publishes names/name-ocean%2Fmodel"),
}


def build_example(framework, old="", new=""):
    def build(plugin):
        shutil.copytree(PREFIX / "share/tenon/examples/components" / framework, plugin.parent, dirs_exist_ok=True)
        source = plugin.parent / "example.c"
        assert old in source.read_text()
        source.write_text(source.read_text().replace(old, new))
        run("make", cwd=plugin.parent)

    return build_once(f"mca_{framework}_example.so", (old, new), build)


@pytest.mark.parametrize("framework", EXAMPLES)
def test_an_example_is_listed_and_serves_a_program(framework, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plugin = build_example(framework)
    setting, sign = EXAMPLES[framework]
    env = {"TENON_MCA_mca_base_component_path": plugin.parent, f"TENON_MCA_{framework}_base_verbose": 2}
    shown = run("tenon_info", "--all", env=env).stdout
    assert f"MCA {framework}: example (priority 90)" in shown and f"from {plugin}" in shown
    assert f"{setting.split()[0]} = " in shown

    job = ["-n", 3, "--mca", *setting.split(), build_program("kit/user.c")]
    assert sign in mpiexec(*job, env=env).stderr
    if framework != "coll":
        assert sign in mpiexec("--mca", framework, "example", *job, env=env).stderr
    assert sign not in mpiexec("--mca", framework, "^example", *job, env=env).stderr


@pytest.mark.parametrize("framework", EXAMPLES)
def test_an_example_conforms(framework):
    assert run("tenon_check", build_example(framework)).stdout.endswith(" contracts kept, 0 broken\n")


@pytest.mark.parametrize("framework, old, new, contracts", [
    ("pml", "below->send(request);", "request->transfer.synchronous = false; below->send(request);",
     ["synchronous", "cancel"]),
    ("btl", "outgoing.header = header;", "outgoing.header = header; outgoing.payload[30000] ^= 1;",
     ["fragments", "flood"]),
    ("coll", "mca_coll_end_round(plan);", "", ["bcast"]),
    ("bsend", "buffer->used -= bytes +", "buffer->used -=", ["reuse"]),
    ("dpm", "unlink(path) != 0", "false", ["names"]),
    ("bsend", ".detach = detach,", "", ["loading"]),
])
def test_a_broken_plugin_is_told_which_contracts_it_breaks(framework, old, new, contracts):
    verdict = run("tenon_check", build_example(framework, old, new), status=1).stdout
    assert [line.split()[1].rstrip(":") for line in verdict.splitlines() if line.startswith("BROKEN")] == contracts


def test_a_plugin_that_hangs_is_stopped():
    plugin = build_example("bsend", "tenon_free(buffer);", "while (buffer->peak == 64 * 1096 && extra == 0) {}")
    assert "did not finish within 1 s" in run("tenon_check", "--timeout", 1, plugin, status=1).stdout


def test_a_plugin_that_declines_all_work_does_not_pass():
    plugin = build_example("bsend", "address == TENON_BUFFER_AUTOMATIC", "address")
    assert "declined all work" in run("tenon_check", plugin, status=2).stderr


@pytest.mark.parametrize("arguments, fault", [
    ([], "name a plugin file"),
    (["nonesuch.so"], "there is no file nonesuch.so"),
    (["plugin.so"], "is named mca_FRAMEWORK_NAME.so"),
    (["mca_mtl_psm.so"], 'no framework "mtl"'),
    (["--mca", "name"], "--mca lacks a value"),
])
def test_bad_arguments_are_named(arguments, fault, tmp_path):
    (tmp_path / "plugin.so").touch()
    (tmp_path / "mca_mtl_psm.so").touch()
    assert fault in run("tenon_check", *arguments, cwd=tmp_path, status=2).stderr
