"""The command line of conformance/run."""

import argparse
import os
import re
import signal
import sys
import threading
from collections.abc import Callable
from pathlib import Path

from . import cts, piglit, platforms, report, results, schedule
from .journal import Journal
from .model import Mode, Results, SetupError, Status, Suite
from .process import Launcher
from .schedule import Selection

HERE = Path(__file__).resolve().parents[1]
EXIT_UNEXPECTED, EXIT_SETUP, EXIT_UNFINISHED = 1, 2, 3

DESCRIPTION = """Runs piglit's cl profile, a built Khronos CTS, or both, and compares with the
committed results. Without --piglit or --cts it runs the installed piglit. Exit status: 1 for an
unexpected result, 2 if nothing could run, 3 if tests are left for --resume."""


def folder(text: str) -> Path:
    return Path(text).resolve()


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def modes(text: str) -> list[Mode]:
    chosen = {Mode(name) for name in text.split(",")}
    if Mode.WARM in chosen:
        chosen.add(Mode.EAGER)
    return [mode for mode in Mode if mode in chosen]


def pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(str(error)) from error


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="conformance/run", description=DESCRIPTION)
    add = parser.add_argument_group("what to run").add_argument
    add("--piglit", nargs="?", const="", metavar="DIR", help="piglit (default: the installed one)")
    add("--cts", type=folder, metavar="DIR", help="a folder with CTS programs at any depth")
    add("--tier", choices=("short", "long"), default="short", help="default: short")
    add("--filter", type=pattern, metavar="REGEX", help="only tests whose full name has a match")
    add("--exclude", type=pattern, metavar="REGEX", help="no tests whose full name has a match")
    add("--sample", type=positive, default=1, metavar="N", help="every Nth test of each suite")
    add("--list", action="store_true", help="print the names of the tests and stop")

    add = parser.add_argument_group("what to run it on").add_argument
    add(
        "--build",
        "--prefix",
        type=folder,
        default=HERE.parent / "build",
        metavar="DIR",
        help="TailorCL's build folder or installed prefix (default: build)",
    )
    add("--device", choices=platforms.DEVICES, default="cpu", help="default: cpu")
    add(
        "--modes",
        type=modes,
        default=[Mode.EAGER],
        metavar="LIST",
        help="of level0, eager (the default), warm (which follows an eager run) and stock",
    )
    add("--baseline", action="store_true", help="run the stock platform on what does not pass")

    add = parser.add_argument_group("how").add_argument
    cores = len(os.sched_getaffinity(0))
    add("--jobs", "-j", type=positive, default=cores, metavar="N", help="default: one a core")
    add("--timeout", type=positive, default=600, metavar="S", help="for a test (default: 600)")
    add("--time-limit", type=positive, metavar="S", help="for the whole run")
    add("--work", type=folder, metavar="DIR", help="journal, logs, caches (default: in --build)")
    add("--resume", action="store_true", help="keep the results that the journal already has")
    add("--results", type=folder, metavar="FILE", help="default: conformance/results/DEVICE.txt")
    add("--update", action="store_true", help="write what ran into the results file")
    return parser.parse_args()


def find_suites(options: argparse.Namespace) -> list[Suite]:
    suites: list[Suite] = []
    if options.piglit is not None or not options.cts:
        root = folder(options.piglit) if options.piglit else piglit.installed()
        if not root:
            raise SetupError("piglit is not installed: install the package, or give --piglit DIR")
        suites += piglit.suites(root)
    if options.cts:
        programs, missing = cts.suites(options.cts)
        suites += programs
        if missing:
            print(f"not under {options.cts}: {' '.join(missing)}", file=sys.stderr)
    return suites


def narrow(selection: Selection, keep: Callable[[str], object]) -> Selection:
    kept = [(suite, [t for t in tests if keep(f"{suite.name}/{t}")]) for suite, tests in selection]
    return [(suite, tests) for suite, tests in kept if tests]


def full_names(selection: Selection) -> list[str]:
    return [f"{suite.name}/{test}" for suite, tests in selection for test in tests]


def select(options: argparse.Namespace) -> Selection:
    selection = [(suite, suite.tests(options.tier == "short")) for suite in find_suites(options)]
    selection = narrow(selection, lambda test: not options.filter or options.filter.search(test))
    selection = narrow(selection, lambda t: not (options.exclude and options.exclude.search(t)))
    if not selection:
        raise SetupError(f"no test of the {options.tier} tier matches")
    return [(suite, tests[:: options.sample]) for suite, tests in selection]


def stop_signal(time_limit_s: int | None) -> threading.Event:
    """Set at the time limit or on an interrupt; either way the run still reports."""
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGALRM):
        signal.signal(number, lambda *_: stop.set())
    signal.alarm(time_limit_s or 0)
    return stop


def run(options: argparse.Namespace, selection: Selection) -> int:
    results_path = options.results or HERE / "results" / f"{options.device}.txt"
    committed = results.read(results_path)
    prefixes = {mode: platforms.prefix(options.build, mode) for mode in options.modes}
    work = (options.work or options.build / "conformance") / options.device
    journal = Journal(work)
    if not options.resume:
        for mode in options.modes + [Mode.STOCK] * options.baseline:
            journal.forget(full_names(selection), mode)
    stop = stop_signal(options.time_limit)

    def run_mode(mode: Mode, tests: Selection) -> None:
        environment = platforms.environment(options.device, mode, work)
        launcher = Launcher(prefixes.get(mode, []), environment, options.timeout, stop)
        left = narrow(tests, lambda test: not journal.status(test, mode))
        schedule.run(left, mode, launcher, journal, options.jobs)

    def falls_short(test: str) -> bool:
        return any(journal.status(test, mode) not in (None, Status.PASS) for mode in options.modes)

    plan = dict.fromkeys(options.modes, selection)
    for mode in options.modes:
        run_mode(mode, selection)
    if options.baseline and Mode.STOCK not in plan:
        plan[Mode.STOCK] = narrow(selection, falls_short)
        run_mode(Mode.STOCK, plan[Mode.STOCK])

    ran: Results = {}
    unfinished = False
    for mode, tests in plan.items():
        for test in full_names(tests):
            if status := journal.status(test, mode):
                ran.setdefault(test, {})[mode] = status
            unfinished |= not status
        report.print_totals(tests, ran, mode)
    objections = report.print_differences(ran, committed, journal)
    if options.update:
        committed.update(ran)
        results.write(results_path, committed)
    return EXIT_UNEXPECTED if objections else EXIT_UNFINISHED if unfinished else 0


def main() -> int:
    options = parse_arguments()
    try:
        selection = select(options)
        if options.list:
            print("\n".join(full_names(selection)))
            return 0
        return run(options, selection)
    except (SetupError, OSError) as error:
        print(f"conformance/run: {error}", file=sys.stderr)
        return EXIT_SETUP
