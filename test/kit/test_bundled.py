"""The bundled components have no privilege: they pass the same check as any other."""

import pytest

from harness import PREFIX, run

PLUGINS = sorted((PREFIX / "lib" / "tenon").glob("mca_*.so"))

# What a component needs before it will take work on one host.
OPTIONS = {
    "mca_btl_ofi": ["--mca", "btl_ofi_if_include", "lo"],
}


@pytest.mark.parametrize("plugin", PLUGINS, ids=lambda path: path.stem)
def test_a_bundled_component_conforms(plugin):
    verdict = run("tenon_check", *OPTIONS.get(plugin.stem, []), plugin, timeout=250).stdout
    assert verdict.endswith(" contracts kept, 0 broken\n")
