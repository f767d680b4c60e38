"""tailorcl compile: its options, and every kernel of bench/ and extensions.cl for one target.

usage: check_compile.py TAILORCL options | amdgcn:PROCESSOR | spirv64 | ocloc:DEVICE
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

SKIPPED = 77
PROGRAMS = Path(__file__).resolve().parents[2] / "bench" / "programs"
EXTENSIONS = Path(__file__).with_name("extensions.cl")
SOURCE = """
#include "beside.h"
kernel void scale(global float *p, float2 by, int n, local int *l) {
    for (int i = 0; i < n; i++) p[get_global_id(0) + i * STEP] *= by.y + BESIDE;
}
kernel void other(global int *p) { *p = 1; }
"""


def run(*command: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, text=True, check=False)


def succeed(*command: str | Path) -> None:
    result = run(*command)
    assert result.returncode == 0, f"{command}\n{result.stdout}{result.stderr}"


def skip(reason: str) -> None:
    print("skipped:", reason)
    sys.exit(SKIPPED)


def check_options(tailorcl: str, folder: Path) -> None:
    source, output = folder / "two kernels.cl", folder / "out.ptx"
    source.write_text(SOURCE)
    (folder / "beside.h").write_text("#define BESIDE 1")
    start = (tailorcl, "compile", "--target", "nvptx:sm_80", "-DSTEP=1024", source)

    def ptx(*options: str) -> str:
        succeed(*start, "-o", output, "-k", "scale", *options)
        return output.read_text()

    generic = ptx()
    assert ".target sm_80" in generic and ".reqntid" not in generic and "bra" in generic
    known = ptx("--group", "8,4", "--value", "n=3", "--value", "by=0,1.5", "--local", "l=64")
    assert ".reqntid 8, 4, 1" in known and "bra" not in known and "0f40200000" in known
    assert ptx("--group", "8,4", "--value", "2=3", "--value", "1=0,1.5", "--local", "3=64") == known
    assert ".reqntid" not in ptx("--group", "8", "--disable", "group_size")
    assert ".reqntid 32, 1, 1" in ptx("--group", "64", "--tuning", "items=2")
    succeed(*start, "-o", folder / "%k.ptx")
    assert (folder / "scale.ptx").read_text() == generic and (folder / "other.ptx").exists()

    for options, status, reason in [
        ("", 1, "scale other"),
        ("-k absent", 1, "scale other"),
        ("-k scale --value m=1", 1, "no by-value argument 'm'"),
        ("-k scale --value 0=1", 1, "no by-value argument '0'"),
        ("-k scale --value 4=1", 1, "no by-value argument '4'"),
        ("-k scale --value n=2147483648", 1, "does not suit"),
        ("-k scale --value by=1", 1, "does not suit"),
        ("-k scale --global 64", 1, "need --group"),
        ("-k scale --group 64,64", 1, "too large"),
        ("-k scale --group 64 --global 100", 1, "does not divide"),
        ("-k scale --options -cl-nonsense", 1, "not valid"),
        ("-k scale -DBESIDE=} -Dby=", 1, "error:"),
        ("-k scale -o /nowhere/out", 1, "No such file"),
        ("--group 0", 2, "not understood"),
        ("--disable nonsense", 2, "not understood"),
        ("--target vax", 2, "is not amdgcn"),
        ("--code-version 4", 2, "only for amdgcn"),
    ]:
        result = run(*start, "-o", output, *options.split())
        assert result.returncode == status and reason in result.stderr, (options, result)


def require_target(tailorcl: str, target: str, folder: Path) -> None:
    trivial = folder / "trivial.cl"
    trivial.write_text("kernel void k() {}")
    result = run(tailorcl, "compile", "--target", target, "-o", folder / "trivial", trivial)
    if result.returncode != 0 and "install" in result.stderr:
        skip(result.stderr)


def facts_for(parameters: str) -> list[str]:
    """A small value for each integer, and a size for each local argument."""
    facts = []
    for parameter in filter(None, parameters.split(",")):
        name = re.findall(r"\w+", parameter)[-1]
        if re.search(r"\blocal\b", parameter):
            facts += ["--local", f"{name}=4096"]
        elif re.fullmatch(r"\s*(const )?u?(int|long) \w+\s*", parameter):
            facts += ["--value", f"{name}=48"]
    return facts


def check_bench(tailorcl: str, subject: str, folder: Path) -> None:
    kind, _, processor = subject.partition(":")
    target = "spirv64" if kind == "ocloc" else subject
    checker = {"spirv64": "spirv-val", "ocloc": "ocloc"}.get(kind)
    if checker and not shutil.which(checker):
        skip(f"there is no {checker}")
    require_target(tailorcl, target, folder)

    # The linker refuses code with anything undefined.
    codes = folder / "codes"
    codes.mkdir()
    for source in [*sorted(PROGRAMS.glob("*.cl")), EXTENSIONS]:
        start = [tailorcl, "compile", "--target", target]
        start += ["--options", "-cl-std=CL3.0"] if source == EXTENSIONS else []
        succeed(*start, "-o", codes / f"{source.stem}.%k", source)
        parameters = dict(re.findall(r"kernel void\s+(\w+)\(([^)]*)\)", source.read_text()))
        for generic in list(codes.glob(f"{source.stem}.*")):
            name = generic.suffix[1:]
            facts = [
                "--group",
                "16,4",
                "--global",
                "1024,256",
                *facts_for(parameters.get(name, "")),
            ]
            succeed(*start, "-o", f"{generic}.specialized", "-k", name, source, *facts)

    made = sorted(codes.iterdir())
    assert len(made) > 2 * len(list(PROGRAMS.glob("*.cl")))
    for code in made:
        if kind == "spirv64":
            version = "spv1.3" if code.name.startswith(EXTENSIONS.stem) else "spv1.2"
            succeed("spirv-val", "--target-env", version, code)
        elif kind == "ocloc":
            succeed(
                "ocloc", "-spirv_input", "-file", code, "-device", processor, "-out_dir", folder
            )
        else:
            assert code.read_bytes().startswith(b"\x7fELF")
    print(f"{len(made)} variants compiled for {subject}")


def main() -> None:
    tailorcl, subject = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder:
        os.environ["TAILORCL_CACHE_DIR"] = f"{folder}/cache"
        if subject == "options":
            check_options(tailorcl, Path(folder))
        else:
            check_bench(tailorcl, subject, Path(folder))


main()
