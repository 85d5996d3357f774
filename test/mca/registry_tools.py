"""What the registry's tests share."""

import shutil

from harness import PREFIX, build_plugin, build_program, mpiexec, run


def plugin(name, *flags):
    return build_plugin("mca/plugin.c", "bsend", name, f"-DNAME={name}", *flags)


def search_path(*folders):
    return {"TENON_MCA_mca_base_component_path": ":".join(map(str, folders))}


def job(*options, ranks=1, **keywords):
    return mpiexec("-n", ranks, *options, build_program("mca/buffered.c"), **keywords)


def parameter(name, *options, prefix=PREFIX, **keywords):
    """Returns the parameter's value and source, as tenon_info shows them."""
    lines = run(prefix / "bin" / "tenon_info", "--parsable", "--all", *options, **keywords).stdout.splitlines()
    fields = dict(line.split(":", 6)[5:] for line in lines if f":param:{name}:" in line)
    return fields["value"], fields["source"]


def copy_of_tree(folder):
    """Returns a private copy of the installation, whose site files a test may edit."""
    ignored = shutil.ignore_patterns("include", "share", "libexec", "*fort*", "mpich", "openmpi")
    return shutil.copytree(PREFIX, folder / "copied tree", symlinks=True, ignore=ignored)
