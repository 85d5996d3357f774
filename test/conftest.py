"""Collects test programs, and gives every test the same clean surroundings.

A C or Fortran file is a test for each of its lines `// run: OPTIONS [-- ARGUMENTS]` (`! run:` in Fortran).
The options go to mpiexec and the arguments to the program, which passes if the job exits with 0.
"""

import os
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

import harness
from hosts import two_hosts  # noqa: F401


def pytest_addoption(parser):
    group = parser.getgroup("tenon")
    group.addoption("--mca", action="append", default=[], metavar="NAME=VALUE",
                    help="set a parameter for every job, below the tests' own --mca")
    group.addoption("--mpicc", default="mpicc", help="command that compiles C programs, as for another ABI")
    group.addoption("--mpifort", default="mpifort", help="command that compiles Fortran programs")
    group.addoption("--vendor", choices=["openmpi", "mpich"],
                    help="build the programs with that MPI's wrappers, and skip those that it cannot build")
    group.addoption("--mpiexec-options", default="", help="options to add to every mpiexec")


def pytest_configure(config):
    if not (harness.PREFIX / "bin" / "mpicc").exists():
        raise pytest.UsageError(f"Tenon is not installed in {harness.PREFIX}; set TENON_PREFIX")

    if not hasattr(config, "workerinput"):
        scratch = tempfile.mkdtemp(prefix="tenon-test-")
        config.add_cleanup(lambda: shutil.rmtree(scratch))
        prepare_environment(config, Path(scratch))
    harness.options.cache = Path(os.environ["TENON_TEST_CACHE"])
    harness.options.mpicc = shlex.split(config.getoption("mpicc"))
    harness.options.mpifort = shlex.split(config.getoption("mpifort"))
    if vendor := config.getoption("vendor"):
        harness.options.mpicc, harness.options.mpifort = [f"mpicc.{vendor}"], [f"mpifort.{vendor}"]
    harness.options.mpiexec = shlex.split(config.getoption("mpiexec_options"))


def prepare_environment(config, scratch):
    """Hides the developer's own parameters and plugins. Workers inherit the result."""
    for name in list(os.environ):
        if name.startswith(("TENON_MCA_", "TENON_CLI_MCA_", "OMPI_")):
            del os.environ[name]
    for setting in config.getoption("mca"):
        name, value = setting.split("=", 1)
        os.environ[f"TENON_MCA_{name}"] = value
    (scratch / "home").mkdir()
    os.environ.update(
        HOME=str(scratch / "home"),
        PATH=f"{harness.PREFIX / 'bin'}:{os.environ['PATH']}",
        PKG_CONFIG_PATH=str(harness.PREFIX / "lib" / "pkgconfig"),
        TENON_TEST_CACHE=str(scratch),
    )


def pytest_collect_file(file_path, parent):
    if file_path.suffix == ".py" and str(file_path.parent) not in sys.path:
        # So that a test can import a helper from its own folder.
        sys.path.append(str(file_path.parent))
    if file_path.suffix in {".c", *harness.FORTRAN_SUFFIXES}:
        return ProgramFile.from_parent(parent, path=file_path)
    return None


class ProgramFile(pytest.File):
    def collect(self):
        marks = ["program", *sum(harness.directives(self.path, "marks"), [])]
        if "pthread_create" in self.path.read_text():
            marks.append("threads")
        runs = harness.directives(self.path, "run")
        if self.config.getoption("vendor"):
            # Further runs differ below the bindings.
            runs = [] if {"native", "uninstrumented"} & set(marks) else runs[:1]
        for words in runs:
            item = ProgramRun.from_parent(self, name=shlex.join(words), words=words)
            for mark in marks:
                item.add_marker(mark)
            yield item


class ProgramRun(pytest.Item):
    def __init__(self, *, words, **keywords):
        super().__init__(**keywords)
        split = words.index("--") if "--" in words else len(words)
        self.launch_options, self.arguments = words[:split], words[split + 1:]

    def runtest(self):
        try:
            program = harness.build_program(self.path)
        except AssertionError:
            if vendor := self.config.getoption("vendor"):
                pytest.skip(f"needs more of MPI than {vendor} has")
            raise
        with tempfile.TemporaryDirectory(dir=harness.options.cache) as folder:
            job = harness.mpiexec(*self.launch_options, program, *self.arguments, cwd=folder)
        # A misspelt parameter would leave the test checking something else than it says.
        assert "unknown parameter" not in job.stderr, job.stderr

    def repr_failure(self, excinfo):
        return str(excinfo.value) if excinfo.errisinstance(AssertionError) else super().repr_failure(excinfo)

    def reportinfo(self):
        return self.path, None, f"{self.path.name} {self.name}"
