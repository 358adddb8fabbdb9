"""Builds C libraries and extension modules, and installs packages, as a user would."""

import subprocess
import sys
import sysconfig

from support.toolchains import need

EXTENSION = """
#include <Python.h>
static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, "NAME"};
PyMODINIT_FUNC PyInit_NAME(void) {
    PyObject *module = PyModule_Create(&definition);
    PyModule_AddIntConstant(module, "BONUS", VALUE);
    return module;
}
"""


def compile_library(path, code):
    need("gcc")
    path.parent.mkdir(parents=True, exist_ok=True)
    command = ["gcc", "-shared", "-fPIC", "-I", sysconfig.get_path("include"), "-o", path, "-x", "c", "-"]
    subprocess.run(command, input=code, text=True, check=True)


def compile_extension(path, bonus):
    """Build a module with one constant, `BONUS`."""
    compile_library(path, EXTENSION.replace("NAME", path.stem).replace("VALUE", str(bonus)))


def pip_install(folder, site):
    options = ["--quiet", "--no-index", "--no-deps", "--no-build-isolation", "--disable-pip-version-check"]
    command = [sys.executable, "-m", "pip", "install", *options, "--target", site, folder]
    subprocess.run(command, check=True, capture_output=True)


def put_on_path(folder, monkeypatch):
    """Let this process and its children import from a folder."""
    folder.mkdir(parents=True, exist_ok=True)
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setenv("PYTHONPATH", str(folder))
    return folder
