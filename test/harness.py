"""Builds and runs programs with the installed tree that $TENON_PREFIX names."""

import fcntl
import hashlib
import os
import shlex
import signal
import subprocess
from pathlib import Path
from types import SimpleNamespace

TEST = Path(__file__).resolve().parent
ROOT = TEST.parent
PREFIX = Path(os.environ.get("TENON_PREFIX", ROOT / "build" / "prefix")).resolve()
TIMEOUT = 60

# conftest.py fills these in from pytest's command line.
options = SimpleNamespace(mpicc=["mpicc"], mpifort=["mpifort"], mpiexec=[], cache=None)

C_FLAGS = ["-g", "-D_GNU_SOURCE", "-pthread", "-Werror=implicit-function-declaration", f"-I{TEST}"]
FORTRAN_SUFFIXES = {".f", ".f90", ".F", ".F90"}


def run(*command, env=None, status=0, timeout=TIMEOUT, input=None, cwd=None):
    """Runs a command and returns its CompletedProcess, with output as text.

    `env` adds to the environment; a value of None removes a variable. The exit status must be `status`,
    unless that is None. At the time-out, the command's whole process group is killed.
    """
    command = [str(word) for word in command]
    merged = {name: str(value) for name, value in {**os.environ, **(env or {})}.items() if value is not None}
    with subprocess.Popen(
        command, env=merged, cwd=cwd, start_new_session=True, encoding="utf-8", errors="replace",
        stdin=subprocess.DEVNULL if input is None else subprocess.PIPE,
        stdout=subprocess.PIPE, stderr=subprocess.PIPE,
    ) as process:
        try:
            stdout, stderr = process.communicate(input, timeout)
        except subprocess.TimeoutExpired as expired:
            os.killpg(process.pid, signal.SIGKILL)
            output = ((expired.stdout or b"") + (expired.stderr or b"")).decode(errors="replace")
            raise AssertionError(f"{shlex.join(command)} ran over {timeout} s\n{output}") from None
        except BaseException:
            os.killpg(process.pid, signal.SIGKILL)
            raise
    if status is not None and process.returncode != status:
        raise AssertionError(
            f"{shlex.join(command)} exited with {process.returncode}, not {status}\n{stdout}{stderr}")
    return subprocess.CompletedProcess(command, process.returncode, stdout, stderr)


def mpiexec(*arguments, **keywords):
    """As run, for Tenon's mpiexec."""
    return run(PREFIX / "bin" / "mpiexec", *options.mpiexec, *arguments, **keywords)


def build_once(name, inputs, build):
    """Returns a path called `name`, made by build(path) once for all workers that give the same inputs."""
    folder = options.cache / hashlib.sha1(repr((name, inputs)).encode()).hexdigest()[:12]
    folder.mkdir(exist_ok=True)
    with open(folder / ".lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / ".built").exists():
            build(folder / name)
            (folder / ".built").touch()
    return folder / name


def directives(source, name):
    """Returns the words of each line `// NAME: ...` (in Fortran, `! NAME: ...`) of a source file."""
    starts = (f"// {name}:", f"! {name}:")
    lines = Path(source).read_text().splitlines()
    return [shlex.split(line.split(":", 1)[1]) for line in lines if line.startswith(starts)]


def build_program(source, *flags):
    """Compiles a C or Fortran MPI program, whose path may be relative to test/, and returns the executable.

    Further flags come from the file's `// flags:` lines.
    """
    source = TEST / source
    flags = [str(flag) for flag in flags] + sum(directives(source, "flags"), [])
    if source.suffix in FORTRAN_SUFFIXES:
        compiler = [*options.mpifort, "-g", f"-I{source.parent}"]
    else:
        compiler = [*options.mpicc, *C_FLAGS]

    def build(program):
        run(*compiler, source, *flags, "-lm", "-o", program, cwd=program.parent, timeout=200)

    return build_once(source.stem, (source, flags), build)


def build_plugin(source, framework, name, *flags):
    """Compiles mca_FRAMEWORK_NAME.so from the installed kit, and returns the folder that holds it alone."""
    source = TEST / source

    def build(plugin):
        compiler = shlex.split(run("mpicc", "--showme:command").stdout)
        kit = shlex.split(run("pkg-config", "--cflags", "--libs", "tenon-component").stdout)
        run(*compiler, "-shared", "-fPIC", *C_FLAGS, source, *kit, *flags, "-o", plugin, timeout=200)

    return build_once(f"mca_{framework}_{name}.so", (source, flags), build).parent


def is_sanitized():
    """Whether the installed tree was built with a sanitizer."""
    return "-fsanitize" in run("mpicc", "--showme:command").stdout
