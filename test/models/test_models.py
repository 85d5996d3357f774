"""Model checks of the shared-memory protocols. Each model must also fail when a safeguard is taken out."""

import re

import pytest
from harness import TEST, run

pytestmark = pytest.mark.uninstrumented


def errors_in(model, folder, *defines):
    run("spin", *defines, "-a", TEST / "models" / f"{model}.pml", cwd=folder)
    run("cc", "-DSAFETY", "-w", "pan.c", "-o", "pan", cwd=folder)
    output = run("./pan", "-m1000000", "-w22", cwd=folder).stdout
    assert "max search depth too small" not in output
    return int(re.search(r"errors: (\d+)", output)[1])


@pytest.mark.parametrize("model", ["channel", "doorbell"])
def test_the_protocol_is_right(model, tmp_path):
    assert errors_in(model, tmp_path) == 0


@pytest.mark.parametrize("model, safeguard", [
    ("channel", "RELEASE_STAMP"), ("channel", "ACQUIRE_STAMP"), ("channel", "RELEASE_COUNT"),
    ("doorbell", "BARRIER"), ("doorbell", "SECOND_LOOK"), ("doorbell", "LAST_POLL"),
    ("doorbell", "RING_IS_WORK"),
])
def test_each_safeguard_is_needed(model, safeguard, tmp_path):
    assert errors_in(model, tmp_path, f"-DBREAK_{safeguard}") > 0
