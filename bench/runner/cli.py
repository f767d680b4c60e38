"""Compares TailorCL with the stock OpenCL platform on the programs of bench/.

modes:
  levels    speed-up at each adaptivity level, once settled (the default)
  choice    level 3's choice against the best of all versions
  forms     each interface: source, SPIR-V, binaries, SVM, host memory, profiling, images
  ablation  what each specialization is worth at the top level
  cold      the first three runs from a cold cache
  compile   the time that a variant takes to compile, and how it grows with the kernel
  overhead  the cost of a launch and of a warm start; memory over many launches
  apps      real applications, run after run from empty caches
  costs     what applications pay between their kernels: launches, buffers and copies
  demo      a few benchmarks, in under a minute

Exit status: 1 after a wrong result, a crash, differing bits or a cache that does not settle;
2 if nothing could be measured.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Collection
from pathlib import Path

from .experiments import AppsPlan, Experiments
from .modes import MODES
from .nvcc import find_nvcc
from .suite import (
    BENCHMARKS,
    OWN_STOCK,
    ROOT,
    SCENARIOS,
    SPECIALIZATIONS,
    TOP_LEVEL,
    WORKLOADS,
    SetupError,
)
from .testbed import DEVICES, NVCC, Side, Testbed


def names_from(known: Collection[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        names = list(dict.fromkeys(text.split(",")))
        for name in names:
            if name not in known:
                raise argparse.ArgumentTypeError(f"'{name}' is not one of {', '.join(known)}")
        return names

    return parse


def at_least(least: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if int(text) < least:
            raise argparse.ArgumentTypeError(f"must be at least {least}")
        return int(text)

    return number


def rival(text: str) -> Side:
    name, _, library = text.partition("=")
    if not name or not library:
        raise ValueError(text)
    return Side(None, rival=name, library=library)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("modes", nargs="*", type=names_from(MODES), metavar="MODE")
    levels = [str(level) for level in range(TOP_LEVEL + 1)]
    usual_workloads = [name for name in WORKLOADS if name not in OWN_STOCK]
    for flags, known, default, text in (
        (("-b", "--benchmarks"), [*BENCHMARKS, *SCENARIOS], [], "default: all but the scenarios"),
        (("-l", "--levels"), levels, [], "default: all for levels, else the top one"),
        (("-s", "--specializations"), SPECIALIZATIONS, SPECIALIZATIONS, "for ablation"),
        (("-w", "--workloads"), WORKLOADS, usual_workloads, "for apps; default: all but dpnp's"),
    ):
        add(*flags, type=names_from(known), default=default, metavar="A,B", help=text)
    add(
        "--build",
        "--prefix",
        type=Path,
        metavar="DIR",
        help="build folder or installed prefix",
    )
    add(
        "--rival",
        type=rival,
        action="append",
        default=[],
        metavar="NAME=LIBRARY",
        help="for levels, apps and costs: also time the platform of this ICD library",
    )
    add("--device", choices=DEVICES, help="default: gpu if there is one")
    add("--size", choices=("tiny", "cpu", "gpu"), help="default: that of the device")
    for flag, least, number, text in (
        ("--rounds", 1, 3, "timed runs of each side"),
        ("--reps", 1, 10, "timed repetitions in a run"),
        ("--jobs", 1, len(os.sched_getaffinity(0)), "untimed runs at a time"),
        ("--launches", 0, 1_000_000, "in the memory test; 0 skips it"),
        ("--runs", 2, 4, "for apps: runs on TailorCL"),
        ("--rival-runs", 2, 2, "for apps: runs on the stock platform and on each rival"),
    ):
        add(
            flag,
            type=at_least(least),
            default=number,
            metavar="N",
            help=f"{text} ({number})",
        )
    add("--cases", metavar="A,B", help="for costs; default: all")
    add("--pauses", action="store_true", help="for apps: let our processes end between runs")
    add("--reports", type=Path, metavar="DIR", help="for apps: keep each run's report here")
    add("--python", type=Path, metavar="FILE", help="for apps: an interpreter with the packages")
    add(
        "--json",
        type=argparse.FileType("w"),
        metavar="FILE",
        help="save the tables and all runs",
    )
    return parser.parse_intermixed_args()


def default_build() -> Path:
    build = ROOT / "build"
    missing = not (build / "lib/libtailorcl.so").exists()
    if missing and subprocess.call([ROOT / "scripts/build"], stdout=sys.stderr):
        raise SetupError("scripts/build failed")
    return build


def measure(args: argparse.Namespace, scratch: Path) -> list[str]:
    """Returns what went wrong."""
    modes = [mode for group in args.modes for mode in group] or ["levels"]
    device = DEVICES[args.device or ("gpu" if Path("/dev/nvidiactl").exists() else "cpu")]
    build = args.build.resolve() if args.build else default_build()
    testbed = Testbed(build, device, args.size or device.kind, args.reps, scratch)
    # An installed prefix is no place for the workloads' packages.
    build_folder = build if (build / "CMakeCache.txt").exists() else ROOT / "build"
    as_cuda = device.kind == "gpu" and find_nvcc() and not set(args.benchmarks) & set(SCENARIOS)
    experiments = Experiments(
        testbed,
        benchmarks=args.benchmarks,
        levels=[int(level) for level in args.levels],
        specializations=args.specializations,
        rivals=[*args.rival, NVCC] if as_cuda else args.rival,
        rounds=args.rounds,
        jobs=args.jobs,
        launches=args.launches,
        cases=args.cases.split(",") if args.cases else [],
        apps=AppsPlan(
            workloads=args.workloads,
            runs=args.runs,
            rival_runs=args.rival_runs,
            pauses=args.pauses,
            reports=args.reports,
            python=args.python,
            environment=build_folder / "apps-env",
        ),
    )
    try:
        experiments.identify_platforms()
        for mode in modes:
            MODES[mode](experiments)
    finally:
        if args.json:
            tables = [table.to_json() for table in experiments.tables]
            saved = {"tables": tables, "runs": testbed.records, "problems": testbed.problems}
            with args.json:
                json.dump(saved, args.json, indent=1)
    return testbed.problems


def main() -> int:
    args = parse_arguments()
    try:
        with tempfile.TemporaryDirectory(
            prefix="tailorcl-bench-", ignore_cleanup_errors=True
        ) as scratch:
            problems = measure(args, Path(scratch))
    except (SetupError, OSError) as error:
        print(f"bench: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    for problem in problems:
        print(f"bench: {problem}", file=sys.stderr)
    return 1 if problems else 0
