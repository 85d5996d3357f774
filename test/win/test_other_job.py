import pytest

from harness import build_program, run


@pytest.mark.parametrize("component", ["sm", "message"])
def test_a_window_spans_jobs_and_survives_the_death_of_one(component):
    script = '"$0" server | "$0" client; echo "${PIPESTATUS[@]}"'
    result = run("bash", "-c", script, build_program("win/other_job.c"), env={"TENON_MCA_osc": component})
    assert result.stdout == "0 137\n", result.stderr
