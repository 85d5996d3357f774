"""Runs each libFuzzer target, briefly and seeded; with FUZZ_SECONDS set, for that long.

A target is a C file with these lines:

    // fuzz: SOURCE...   what to instrument besides the file, as patterns from the root; options pass through
    // seed: TEXT...     optional: inputs to start from, with Python's escapes, or @PATTERN for files
"""

import os
import shutil

import pytest
from harness import PREFIX, ROOT, TEST, directives, run

TARGETS = [path for path in sorted(TEST.rglob("fuzz*.c")) if directives(path, "fuzz")]


def expand(word):
    return [word] if word.startswith("-") else sorted(ROOT.glob(word)) or [word]


def write_seeds(target, corpus):
    corpus.mkdir()
    for index, seed in enumerate(sum(directives(target, "seed"), [])):
        if seed.startswith("@"):
            for path in expand(seed[1:]):
                shutil.copy(path, corpus)
        else:
            (corpus / str(index)).write_bytes(seed.encode().decode("unicode_escape").encode("latin-1"))


@pytest.mark.uninstrumented
@pytest.mark.parametrize("target", TARGETS, ids=lambda path: str(path.relative_to(TEST)))
def test_no_input_harms_the_parser(target, tmp_path):
    sources = [path for word in sum(directives(target, "fuzz"), []) for path in expand(word)]
    libraries = run("pkg-config", "--cflags", "--libs", "json-c", "hwloc").stdout.split()
    run("clang", "-g1", "-D_GNU_SOURCE", "-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover=all",
        f"-I{ROOT}", target, *sources, *libraries, f"-L{PREFIX / 'lib'}", f"-Wl,-rpath,{PREFIX / 'lib'}",
        "-ltenon", "-o", tmp_path / "fuzz", timeout=200)
    write_seeds(target, tmp_path / "corpus")
    seconds = int(os.environ.get("FUZZ_SECONDS", 0))
    length = f"-max_total_time={seconds}" if seconds else "-runs=10000"
    fuzzing = run(tmp_path / "fuzz", "-seed=1", length, "-max_len=1200", "-len_control=0", "corpus",
                  cwd=tmp_path, timeout=seconds + 120)
    print(target.relative_to(TEST), fuzzing.stderr.splitlines()[-1])
    assert "Done" in fuzzing.stderr
