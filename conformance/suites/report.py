"""Prints a run's totals, and how it differs from the committed results and the stock platform."""

from collections import Counter
from collections.abc import Sequence

from .journal import Journal
from .model import Mode, Results, Status
from .results import Committed
from .schedule import Selection

NOT_RUN = "not run"


def print_totals(selection: Selection, results: Results, mode: Mode) -> None:
    columns = [*Status, NOT_RUN]
    total: Counter[str] = Counter()

    def row(title: str, cells: Sequence[object]) -> None:
        print(f"{title:32}" + "".join(f"{cell!s:>9}" for cell in cells))

    print()
    row(mode, columns)
    for suite, tests in selection:
        counts = Counter(results.get(f"{suite.name}/{t}", {}).get(mode, NOT_RUN) for t in tests)
        total += counts
        row(suite.name, [counts[column] for column in columns])
    row("total", [total[column] for column in columns])
    judged = total.total() - total[Status.SKIP] - total[NOT_RUN]
    if judged:
        print(f"{total[Status.PASS]} of the {judged} tests that ran and did not skip passed")


def print_differences(results: Results, committed: Committed, journal: Journal) -> int:
    """Returns the number of results that fail the run."""
    objections = 0
    print()
    for test, statuses in sorted(results.items()):
        for mode, status in statuses.items():
            if mode is Mode.STOCK:
                continue
            expected = committed.expected(test, mode)
            if objection := committed.objection(test, mode, status):
                objections += 1
                print(f"UNEXPECTED {mode} {status} {test}: {objection}")
                print(f"  {journal.log_path(test, mode)}")
            elif status.failed:
                print(f"known {mode} {status} {test}: {committed.reasons[test]}")
            elif status is Status.PASS and expected not in (None, Status.PASS):
                print(f"improved {mode} {test}: was {expected}")
            if status is not Status.PASS and statuses.get(Mode.STOCK) is Status.PASS:
                print(f"stock passes {test}; {mode} gives {status}")
    print(f"{objections} unexpected results")
    return objections
