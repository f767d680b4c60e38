"""Has a benchmark use other interfaces: for its kernels, for its memory, or for its queue."""

import re
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

from .suite import ROOT, SetupError

KERNEL = re.compile(r"__kernel void (\w+)\(([^)]*)\)")
NAMED_SPACE = re.compile(r"__(global|local) ")
LLVM_VERSIONS = range(21, 14, -1)


def with_generic_pointers(source: str) -> str:
    """Moves each kernel's body into a helper function whose pointers name no address space."""
    callers = [
        f"{kernel[0]}\n{{\n    {kernel[1]}_body({', '.join(names)});\n}}\n"
        for kernel in KERNEL.finditer(source)
        for names in [re.findall(r"(\w+)\s*(?:,|$)", kernel[2])]
    ]
    helpers = NAMED_SPACE.sub("", KERNEL.sub(r"void \1_body(\2)", source))
    return "\n".join([helpers, *callers])


def write_generic(source: Path, folder: Path) -> list[str]:
    rewritten = folder / source.name
    rewritten.write_text(with_generic_pointers(source.read_text()))
    return ["--source", str(rewritten), "--options", "-cl-std=CL2.0"]


def write_spirv(source: Path, folder: Path) -> list[str]:
    """Writes unoptimized SPIR-V, since the translator cannot express all optimized IR."""
    for version in LLVM_VERSIONS:
        clang, translator = (shutil.which(f"{name}-{version}") for name in ("clang", "llvm-spirv"))
        if clang and translator:
            break
    else:
        raise SetupError("SPIR-V needs a clang and an llvm-spirv of the same version in PATH")
    bitcode, module = str(folder / "kernels.bc"), str(folder / "kernels.spv")
    typed = ["-Xclang", "-no-opaque-pointers"] if version < 17 else []
    flags = ["-target", "spir64", "-O2", "-Xclang", "-disable-llvm-passes", "-c", "-emit-llvm"]
    for command in (
        [clang, *flags, *typed, str(source), "-o", bitcode],
        [translator, "--spirv-max-version=1.3", bitcode, "-o", module],
    ):
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode:
            raise SetupError(f"{command[0]} failed on {source.name}:\n{result.stderr}")
    return ["--source", module]


FORMS: dict[str, Callable[[Path, Path], list[str]]] = {
    "SPIR-V": write_spirv,
    "generic": write_generic,
    "binary": lambda _, folder: ["--binary", str(folder / "program.bin")],
    "SVM": lambda *_: ["--memory", "svm"],
    "host memory": lambda *_: ["--memory", "host"],
    "pinned": lambda *_: ["--memory", "pinned"],
    "profiled": lambda *_: ["--profiled"],
}
# Not every stock platform takes these, so they are compared with its plain form.
OURS_ONLY = ("SPIR-V", "generic")


def write_form(form: str, program: str, folder: Path) -> list[str]:
    """Writes any file that this form needs, and returns the program's options for it."""
    return FORMS[form](ROOT / f"bench/programs/{program}.cl", folder)
