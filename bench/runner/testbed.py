"""Runs one program on one platform, with caches that nothing else touches."""

import fcntl
import json
import os
import signal
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .forms import write_form
from .nvcc import build_cubin
from .processes import execute
from .suite import SetupError

RUN_TIMEOUT_S = 300
COMPILE_TIMEOUT_S = 120
COUNTERS = ("launches", "specialized_launches", "compiles", "cache_hits", "races")

# Inherited, these would change the platform or what a cache holds.
UNSET = (
    "OCL_ICD_FILENAMES",
    "TAILORCL_DISABLE",
    "TAILORCL_SEARCH",
    "POCL_KERNEL_CACHE",
    "CUDA_CACHE_DISABLE",
    "TAILORCL_CACHE_BASE",
    "XDG_CACHE_HOME",
    "XDG_CONFIG_HOME",
    "PYOPENCL_NO_CACHE",
    "OPENCV_OPENCL_CACHE_DIR",
    "PYFR_OCL_CACHE_DIR",
    "CACHEDB",  # tinygrad's
)


@dataclass(frozen=True)
class Device:
    kind: str
    driver: str
    stock_library: str
    stock_platform: str


DEVICES = {
    "cpu": Device("cpu", "pocl", "libpocl.so.2", "Portable Computing Language"),
    "gpu": Device("gpu", "cuda", "libnvidia-opencl.so.1", "NVIDIA CUDA"),
}


@dataclass(frozen=True)
class Side:
    """TailorCL at a level, perhaps less one specialization. With no level it is the stock platform,
    or the rival that another ICD library provides."""

    level: int | None
    disabled: str = ""
    rival: str = ""
    library: str = ""
    exhaustive: bool = False
    eager: bool = False
    form: str = ""

    @property
    def ours(self) -> bool:
        return self.level is not None

    def __str__(self) -> str:
        if self.exhaustive:
            return "exhaustive"
        name = f"level {self.level}" if self.ours else self.rival or "stock"
        return (
            name
            + (f" -{self.disabled}" if self.disabled else "")
            + (f" ({self.form})" if self.form else "")
        )


STOCK = Side(None)
NVCC = Side(None, rival="nvcc")


@dataclass(frozen=True)
class Subject:
    """A program on a side, the folder of its caches, and the command that runs it."""

    program: str
    side: Side
    folder: Path
    command: tuple[str, ...]

    @property
    def report(self) -> Path:
        return self.folder / "report.json"


@dataclass
class Run:
    """`values` has the program's JSON line, TailorCL's counters, process_ms and processor_s."""

    values: dict[str, Any] = field(default_factory=dict)
    failure: str = ""

    @property
    def settled(self) -> bool:
        return not self.values.get("compiles") and not self.values.get("races")


def is_locked(claim: Path) -> bool:
    try:
        with claim.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False


def wait_for_compiles(cache: Path) -> bool:
    """Waits for the compiles that outlive an application, which would disturb the next timing.
    Returns False at the time limit."""
    deadline = time.monotonic() + COMPILE_TIMEOUT_S
    while any(is_locked(claim) for claim in cache.glob("claims/*")):
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True


def parse_object(text: str) -> dict[str, Any]:
    """Returns the JSON object in the text, or an empty one if there is none."""
    try:
        value = json.loads(text)
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}


def run_command(command: list[str], env: dict[str, str]) -> tuple[Run, str]:
    """Returns the run and what it wrote to stderr."""
    outcome = execute(command, env, RUN_TIMEOUT_S)
    line, messages = outcome.output.strip().rpartition("\n")[2], outcome.errors.strip()
    times = {"process_ms": outcome.seconds * 1000, "processor_s": outcome.processor_s}
    run = Run(parse_object(line) | times)
    if outcome.seconds >= RUN_TIMEOUT_S:
        run.failure = "TIMEOUT"
    elif outcome.status < 0:
        run.failure, messages = "CRASH", f"{signal.strsignal(-outcome.status)}\n{messages}"
    elif run.values.get("correct") is False:
        run.failure = "WRONG"
    elif outcome.status or "correct" not in run.values:
        run.failure = "ERROR"
    return run, messages.strip()


def bundled_libstdcxx(library: str) -> Path | None:
    """Returns the C++ library that was installed with an ICD library, as conda does it. It has to be
    preloaded, since an application such as Python may load the system's older one first."""
    folders = Path(library).parents[:2] if os.path.isabs(library) else ()
    return next(filter(Path.exists, (folder / "libstdc++.so.6" for folder in folders)), None)


class Testbed:
    """Collects every run in `records`, and what went wrong in `problems`."""

    def __init__(self, root: Path, device: Device, size: str, reps: int, scratch: Path) -> None:
        """`root` is a build folder or an installed prefix."""
        installed = root / "libexec/tailorcl/bench"
        self.programs = installed if installed.is_dir() else root / "bench"
        self.device = device
        self.options = ["--device", device.kind, "--size", size]
        self.reps = reps
        self.scratch = scratch
        self.records: list[dict[str, Any]] = []
        self.problems: list[str] = []

        library = root / "lib/libtailorcl.so"
        for needed in (library, self.programs):
            if not needed.exists():
                raise SetupError(f"{needed} is missing; scripts/build makes it")
        self.library = library

    def empty_caches(self, program: str, side: Side) -> Path:
        """Returns a new folder, with which the ICD loader finds only this side's platform."""
        folder = Path(tempfile.mkdtemp(prefix=f"{program}-", dir=self.scratch))
        for part in ("home", "tailorcl", "pocl", "cuda", "vendors"):
            (folder / part).mkdir()
        icd = self.library if side.ours else side.library or self.device.stock_library
        (folder / "vendors/only.icd").write_text(f"{icd}\n")
        return folder

    def cold_subject(self, program: str, side: Side) -> Subject:
        path = self.programs / program
        if not path.exists():
            raise SetupError(f"{path} is missing")
        folder = self.empty_caches(program, side)
        if side == NVCC:
            build_cubin(program, folder)
        form = write_form(side.form, program, folder) if side.form else []
        command = (str(path), *self.options, "--reps", str(self.reps), *form)
        return Subject(program, side, folder, command)

    def environment(self, subject: Subject) -> dict[str, str]:
        side, folder = subject.side, subject.folder
        env = {name: value for name, value in os.environ.items() if name not in UNSET}
        # The loader in CUDA's toolkit needs the trailing slash.
        env["OCL_ICD_VENDORS"] = f"{folder}/vendors/"
        # The applications keep their own caches under the home folder.
        env["HOME"] = str(folder / "home")
        env["POCL_CACHE_DIR"] = str(folder / "pocl")
        env["CUDA_CACHE_PATH"] = str(folder / "cuda")
        if side.ours:
            env["TAILORCL_CACHE_DIR"] = str(folder / "tailorcl")
            env["TAILORCL_REPORT"] = str(subject.report)
            env["TAILORCL_DEVICES"] = self.device.driver
            env["TAILORCL_ADAPTIVITY_LEVEL"] = str(side.level)
        if side.disabled:
            env["TAILORCL_DISABLE"] = side.disabled
        if side.exhaustive:
            env["TAILORCL_SEARCH"] = "exhaustive"
        if side.eager:
            env["TAILORCL_JIT"] = "eager"
        if preload := bundled_libstdcxx(side.library):
            env["LD_PRELOAD"] = str(preload)
        if side == NVCC:
            env["LD_PRELOAD"] = str(self.programs / "cuda-host.so")
            env["BENCH_CUBIN"] = str(folder / f"{subject.program}.cubin")
        return env

    def run(self, subject: Subject, purpose: str, *operands: str, waits: bool = True) -> Run:
        """Returns once the run's background compiles have ended too, if it `waits`."""
        wait_for_compiles(subject.folder / "tailorcl")
        run = self.run_at_once(subject, purpose, *operands)
        if waits and not wait_for_compiles(subject.folder / "tailorcl") and not run.failure:
            self.fail(
                subject, run, "ERROR", f"a background compile took over {COMPILE_TIMEOUT_S} s"
            )
        return run

    def run_at_once(self, subject: Subject, purpose: str, *operands: str) -> Run:
        """Runs and records the subject, whatever is still compiling before it or after it."""
        side = subject.side
        subject.report.write_text("")
        run, messages = run_command([*subject.command, *operands], self.environment(subject))
        counters = parse_object(subject.report.read_text(errors="replace"))
        run.values |= {name: counters[name] for name in (*COUNTERS, "kernels") if name in counters}
        run.values |= {
            "benchmark": subject.program,
            "side": str(side),
            "ours": side.ours,
            "form": side.form,
            "purpose": purpose,
            "failure": "",
        }
        self.records.append(run.values)
        if run.failure:
            self.fail(subject, run, run.failure, messages)
        elif flaw := self.find_flaw(side, run):
            self.fail(subject, run, "ERROR", flaw)
        return run

    def fail(self, subject: Subject, run: Run, failure: str, reason: str) -> None:
        run.failure = run.values["failure"] = failure
        self.complain(subject.program, f"{subject.side}: {failure}: {reason}")

    def find_flaw(self, side: Side, run: Run) -> str:
        """Returns why a run with a right result still cannot be used, or an empty string."""
        platform = self.device.stock_platform if not side.ours else "TailorCL"
        platform = "CUDA" if side == NVCC else platform
        if not side.library and run.values["platform"] != platform:
            return f"ran on {run.values['platform']}, not on {platform}"
        if side.ours and not all(name in run.values for name in COUNTERS):
            return "TAILORCL_REPORT is missing or incomplete"
        return ""

    def complain(self, program: str, problem: str) -> None:
        message = f"{program}, {problem}"
        if message not in self.problems:
            self.problems.append(message)
