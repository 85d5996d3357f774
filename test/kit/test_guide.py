import re

import pytest

from harness import ROOT, run


@pytest.mark.uninstrumented
def test_the_guide_leads_from_an_empty_folder_to_a_shipped_component(tmp_path):
    blocks = re.findall(r"^```([^\n]*)\n(.*?)^```", (ROOT / "docs/components.md").read_text(), re.M | re.S)
    for label, text in blocks:
        if "file=" in label:
            (tmp_path / label.split("file=")[1]).write_text(text)
    script = "".join(text for label, text in blocks if label == "sh")
    said = run("bash", "-e", "-o", "pipefail", "-c", script, cwd=tmp_path, env={"HOME": tmp_path}).stdout
    assert "ok      barrier" in said
    assert list((tmp_path / "package").rglob("lib/tenon/mca_coll_star.so"))
