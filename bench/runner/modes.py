"""The experiments. Each prints a table or more."""

import math
import sys
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from . import compile_time
from .figures import Figure, Table, figure_of, mean_of, most_compiles
from .forms import FORMS
from .rig import STOCK, Rig, Run, Side, Subject
from .settling import settle
from .suite import BENCHMARKS, DEMO, TOP_LEVEL, SetupError

TOP = Side(TOP_LEVEL)
COLD_RUNS = 3
EXTRA_SETTLING_RUNS = 2
WARM_STARTS = 7
LAUNCH_COSTS = {
    "queued_us": "queued launch, µs",
    "queued_argument_us": "  with a new argument",
    "queued_event_us": "  with an event",
    "queued_argument_event_us": "  with both",
    "round_trip_us": "launch and clFinish, µs",
}
START_COSTS = {
    "first_result_ms": "warm start to first result, ms",
    "process_ms": "  whole process",
}
CEILINGS = {"single": "GFLOP/s in single", "double": "GFLOP/s in double", "memory": "GB/s"}
MEMORY_MEASURES = {"memory": "no events", "memory-events": "with events"}

Runs = dict[Side, list[Run]]


def turns(sides: Sequence[Side], rounds: int) -> Iterator[Side]:
    """Every other round goes backwards, so that drift favours no side."""
    for number in range(rounds):
        yield from reversed(sides) if number % 2 else sides


def speed_up(base: Sequence[Run], runs: Sequence[Run]) -> Figure:
    return figure_of(base) / figure_of(runs)


@dataclass
class Experiments:
    """Empty `benchmarks` or `levels` leave the choice to each mode."""

    rig: Rig
    benchmarks: Sequence[str]
    levels: Sequence[int]
    specializations: Sequence[str]
    rivals: Sequence[Side]
    rounds: int
    jobs: int
    launches: int
    tables: list[Table] = field(default_factory=list)
    settled: dict[tuple[str, Side], Subject] = field(default_factory=dict)
    settling: dict[Subject, list[Run]] = field(default_factory=dict)

    def table(self, title: str, headings: Sequence[str], label_width: int = 14) -> Table:
        self.tables.append(Table(title, headings, label_width))
        return self.tables[-1]

    def chosen_sides(self, default: Iterable[int]) -> list[Side]:
        return [Side(level) for level in self.levels or default]

    def identify_platforms(self) -> None:
        sides = (STOCK, *(side for side in self.rivals if side.library), Side(0))
        subjects = [self.rig.cold_subject("overhead", side) for side in sides]
        with ThreadPoolExecutor(self.jobs) as pool:
            runs = list(pool.map(lambda s: self.rig.run(s, "identify", "start"), subjects))
        if self.rig.problems:
            raise SetupError("\n".join(self.rig.problems))
        for side, run in zip(sides, runs, strict=True):
            label = "ours" if side.ours else side
            print(f"{label}:", run.values["platform"], "on", run.values["device"], flush=True)

    def settle(self, programs: Iterable[str], sides: Sequence[Side]) -> None:
        pairs = [(p, side) for p in programs for side in sides if (p, side) not in self.settled]
        if pairs:
            print(f"\nWarming {len(pairs)} caches...", file=sys.stderr, flush=True)
        with ThreadPoolExecutor(self.jobs) as pool:
            subjects = list(pool.map(lambda pair: self.rig.cold_subject(*pair), pairs))
        self.settled |= dict(zip(pairs, subjects, strict=True))
        self.settling |= settle(self.rig, subjects, self.jobs)

    def settled_run(self, subject: Subject, mode: str) -> Run:
        """A run that still compiles or races counts as more settling, up to a limit."""
        history = self.settling[subject]
        if history[-1].failure:
            return history[-1]
        for _ in range(1 + EXTRA_SETTLING_RUNS):
            run = self.rig.run(subject, mode)
            if run.failure or run.settled:
                return run
            history.append(run)
        self.rig.complain(subject.program, f"{subject.side}: does not settle")
        return run

    def effort(self, program: str, side: Side) -> list[str]:
        """The runs and the compiles that it took to settle."""
        history = self.settling[self.settled[program, side]]
        compiles = sum(run.values.get("compiles", 0) for run in history)
        return [str(sum(not run.settled for run in history)), str(compiles)]

    def ceilings(self) -> dict[str, float]:
        """Operations and bytes in a millisecond: the best that the stock platform or we reach."""
        subjects = [self.rig.cold_subject("peak", side) for side in (STOCK, Side(1))]
        best = dict.fromkeys(CEILINGS, math.nan)
        for name in CEILINGS:
            runs = [self.rig.run(subject, "peak", name) for subject in subjects]
            rates = [run.values[name] / run.values["min_ms"] for run in runs if not run.failure]
            best[name] = max(rates, default=math.nan)
        print("\nCeilings:", ", ".join(f"{best[n] / 1e6:,.0f} {u}" for n, u in CEILINGS.items()))
        return best

    def alternate(self, program: str, sides: Sequence[Side], mode: str) -> Runs:
        runs: Runs = {side: [] for side in sides}
        for side in turns(sides, self.rounds):
            runs[side].append(self.settled_run(self.settled[program, side], mode))
        return runs

    def compare_bits(self, program: str) -> str:
        """Compares all of the program's right results on TailorCL so far, in any mode."""
        sides_by_hash: dict[str, set[str]] = {}
        for record in self.rig.records:
            is_comparable = record["ours"] and not record["form"] and not record["failure"]
            if record["benchmark"] == program and is_comparable:
                sides_by_hash.setdefault(record["hash"], set()).add(record["side"])
        if len(sides_by_hash) <= 1:
            return "same" if sides_by_hash else "-"
        groups = " / ".join(", ".join(sorted(sides)) for sides in sides_by_hash.values())
        self.rig.complain(program, f"the bits differ: {groups}")
        return "DIFFER"

    def run_levels(self) -> None:
        programs = self.benchmarks or BENCHMARKS
        sides = [*self.rivals, *self.chosen_sides(range(TOP_LEVEL + 1))]
        self.settle(programs, [STOCK, *sides])
        ceilings = self.ceilings()
        table = self.table(
            f"Speed-up over the stock platform, once settled; the last columns are of {sides[-1]}",
            ["benchmark", "stock ms", *map(str, sides), "bits", "of ceiling", "runs", "compiles"],
        )
        rows = []
        for program in programs:
            runs = self.alternate(program, [STOCK, *sides], "levels")
            rows.append([speed_up(runs[STOCK], runs[side]) for side in sides])
            cells = (f"{figure:.2f}" for figure in (figure_of(runs[STOCK]), *rows[-1]))
            share = share_of_ceiling(runs[sides[-1]], ceilings)
            effort = self.effort(program, sides[-1])
            table.add(program, *cells, self.compare_bits(program), share, *effort)
        add_means(table, rows, blanks=1)

    def run_choice(self) -> None:
        programs = self.benchmarks or BENCHMARKS
        sides = [TOP, Side(TOP_LEVEL, exhaustive=True)]
        self.settle(programs, sides)
        table = self.table(
            "Time with the search's choice, over that with the best of all versions",
            ["benchmark", "ratio", "runs", "compiles", "of all", "bits"],
        )
        rows = []
        for program in programs:
            runs = self.alternate(program, sides, "choice")
            rows.append([speed_up(runs[TOP], runs[sides[1]])])
            efforts = [*self.effort(program, TOP), self.effort(program, sides[1])[1]]
            table.add(program, f"{rows[-1][0]:.2f}", *efforts, self.compare_bits(program))
        add_means(table, rows)

    def run_forms(self) -> None:
        programs = self.benchmarks or BENCHMARKS
        source = Side(max(self.levels, default=TOP_LEVEL))
        others = [Side(source.level, form=form) for form in FORMS]
        self.settle(programs, [source, *others])
        table = self.table(
            f"Speed of other forms of the kernels over that of their source, at {source}",
            ["benchmark", *FORMS, "generic accesses"],
        )
        rows = []
        for program in programs:
            runs = self.alternate(program, [source, *others], "forms")
            rows.append([speed_up(runs[source], runs[side]) for side in others])
            left = sum(generic_accesses(runs[side][-1]) for side in others)
            table.add(program, *(f"{figure:.2f}" for figure in rows[-1]), str(left))
        add_means(table, rows)

    def run_ablation(self) -> None:
        programs = self.benchmarks or BENCHMARKS
        lesser = [Side(TOP_LEVEL, name) for name in self.specializations]
        sides = [STOCK, TOP, *lesser]
        self.settle(programs, sides)
        table = self.table(
            f"Speed-up of {TOP} over the stock platform, then over itself less one specialization",
            ["benchmark", "stock", *self.specializations, "bits"],
        )
        rows = []
        for program in programs:
            runs = self.alternate(program, sides, "ablation")
            rows.append([speed_up(runs[side], runs[TOP]) for side in (STOCK, *lesser)])
            cells = (f"{figure:.2f}" for figure in rows[-1])
            table.add(program, *cells, self.compare_bits(program))
        add_means(table, rows)

    def cold_runs(self, program: str, sides: Sequence[Side]) -> list[Runs]:
        """The first, second and third runs from empty caches; each round starts afresh."""
        series: list[Runs] = [{side: [] for side in sides} for _ in range(COLD_RUNS)]
        for _ in range(self.rounds):
            subjects = {side: self.rig.cold_subject(program, side) for side in sides}
            for turn, side in enumerate(turns(sides, COLD_RUNS)):
                number = turn // len(sides)
                series[number][side].append(self.rig.run(subjects[side], f"cold {number + 1}"))
        return series

    def run_cold(self) -> None:
        ours = self.chosen_sides([TOP_LEVEL])
        table = self.table(
            "Runs from a cold cache: speed-up over the same run of the stock platform",
            [
                "benchmark",
                "kernels",
                "process",
                "stock ms",
                "our ms",
                "compiles",
                "bits",
            ],
            label_width=30,
        )
        rows: dict[str, list[list[Figure]]] = {}
        for program in self.benchmarks or BENCHMARKS:
            series = self.cold_runs(program, [STOCK, *ours])
            for side in ours:
                for number, runs in enumerate(series, 1):
                    label = f"{side}, run {number}"
                    stock_ms, our_ms = (figure_of(runs[s], "process_ms") for s in (STOCK, side))
                    row = [speed_up(runs[STOCK], runs[side]), stock_ms / our_ms]
                    rows.setdefault(label, []).append(row)
                    table.add(
                        f"{program}, {label}",
                        *(f"{figure:.2f}" for figure in row),
                        stock_ms.plain(".0f"),
                        our_ms.plain(".0f"),
                        str(most_compiles(runs[side])),
                        self.compare_bits(program),
                    )
        for label, figures in rows.items():
            add_means(table, figures, label=f"geometric mean, {label}")

    def run_compile(self) -> None:
        table = self.table(
            "Compile times in ms, then ours over the stock platform's",
            ["benchmark", *compile_time.HEADINGS],
        )
        compile_time.add_programs(table, self.rig, self.rounds, self.benchmarks or BENCHMARKS)
        table = self.table(
            "Compile times in ms of kernels with 20 steps and with 200",
            ["steps", "stock 20", "stock 200", "growth", "ours 20", "ours 200", "growth"],
        )
        compile_time.add_growth(table, self.rig, self.rounds)

    def run_overhead(self) -> None:
        ours = self.chosen_sides([TOP_LEVEL])
        sides = [STOCK, *ours]
        self.settle(["overhead"], sides)
        table = self.table(
            "Overhead; a ratio is our cost over the stock platform's",
            [
                "cost",
                "stock",
                *(text for side in ours for text in (str(side), "ratio")),
            ],
            label_width=32,
        )
        add_costs(table, LAUNCH_COSTS, self.alternate("overhead", sides, "launch"))

        starts: Runs = {side: [] for side in sides}
        for side in turns(sides, WARM_STARTS):
            starts[side].append(self.rig.run(self.settled["overhead", side], "start", "start"))
        add_costs(table, START_COSTS, starts)
        compiles = {side: most_compiles(starts[side]) for side in ours}
        table.add(
            "  compiles",
            "",
            *(text for n in compiles.values() for text in (str(n), "")),
        )
        for side in filter(compiles.get, ours):
            self.rig.complain("overhead", f"{side}: a warm start compiled")

        if self.launches:
            self.measure_memory(sides)

    def measure_memory(self, sides: Sequence[Side]) -> None:
        table = self.table(
            f"Resident MiB over {self.launches:,} launches",
            ["platform", "after a tenth", "at the end"],
            label_width=32,
        )
        for measure, label in MEMORY_MEASURES.items():
            for side in sides:
                subject = self.settled["overhead", side]
                run = self.rig.run(subject, measure, measure, str(self.launches))
                names = ("early_resident_mib", "final_resident_mib")
                table.add(
                    f"{side}, {label}",
                    *(figure_of([run], n).plain(".1f") for n in names),
                )

    def run_demo(self) -> None:
        programs = self.benchmarks or list(DEMO)
        sides = [STOCK, Side(max(self.levels, default=TOP_LEVEL))]
        self.settle(programs, sides)
        table = self.table(
            "The same programs on both platforms, each checked against a host result",
            ["program", "stock ms", "TailorCL ms", "speed-up"],
            label_width=36,
        )
        rows = []
        for program in programs:
            runs = self.alternate(program, sides, "demo")
            self.compare_bits(program)
            stock, ours = (figure_of(runs[side]) for side in sides)
            rows.append([stock / ours])
            label = f"{program}: {DEMO[program]}" if program in DEMO else program
            table.add(label, stock.plain(".2f"), ours.plain(".2f"), f"{stock / ours:.2f}")
        add_means(table, rows, blanks=2)


def share_of_ceiling(runs: Sequence[Run], ceilings: dict[str, float]) -> str:
    """Of the ceiling that the work comes closest to."""
    milliseconds = figure_of(runs).value
    shares = {
        name: runs[0].values.get(name, 0) / milliseconds / ceilings[name] for name in CEILINGS
    }
    name = max(shares, key=lambda name: shares[name])
    return f"{shares[name]:.0%} {name}" if shares[name] > 0 else "-"


def generic_accesses(run: Run) -> int:
    kernels = run.values.get("kernels", [])
    return sum(variant["generic_accesses"] for kernel in kernels for variant in kernel["variants"])


def add_means(
    table: Table,
    rows: Sequence[Sequence[Figure]],
    blanks: int = 0,
    label: str = "geometric mean",
) -> None:
    means = (f"{mean_of(column):.2f}" for column in zip(*rows, strict=True))
    table.add(label, *[""] * blanks, *means)


def add_costs(table: Table, labels: dict[str, str], runs: Runs) -> None:
    for name, label in labels.items():
        stock = figure_of(runs[STOCK], name)
        ours = (figure_of(runs[side], name) for side in runs if side != STOCK)
        cells = (f"{figure:.2f}" for cost in ours for figure in (cost, cost / stock))
        table.add(label, f"{stock:.2f}", *cells)


MODES = {
    "levels": Experiments.run_levels,
    "choice": Experiments.run_choice,
    "forms": Experiments.run_forms,
    "ablation": Experiments.run_ablation,
    "cold": Experiments.run_cold,
    "compile": Experiments.run_compile,
    "overhead": Experiments.run_overhead,
    "demo": Experiments.run_demo,
}
