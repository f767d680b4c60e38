"""The modes of scripts/bench. Each prints a table or more."""

from collections.abc import Sequence

from . import compile_time
from .apps import run_apps
from .experiments import CEILINGS, Experiments, Runs, turns
from .figures import Figure, Table, figure_of, mean_of, most_compiles
from .forms import FORMS, OURS_ONLY
from .suite import BENCHMARKS, DEMO, TOP_LEVEL
from .testbed import STOCK, Run, Side

TOP = Side(TOP_LEVEL)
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
MEMORY_MEASURES = {"memory": "no events", "memory-events": "with events"}


def speed_up(base: Sequence[Run], runs: Sequence[Run]) -> Figure:
    return figure_of(base) / figure_of(runs)


def run_levels(lab: Experiments) -> None:
    programs = lab.benchmarks or BENCHMARKS
    sides = [*lab.rivals, *lab.chosen_sides(range(TOP_LEVEL + 1))]
    lab.settle(programs, [STOCK, *sides])
    ceilings = lab.ceilings()
    table = lab.table(
        f"Speed-up over the stock platform, once settled; the last columns are of {sides[-1]}",
        ["benchmark", "stock ms", *map(str, sides), "bits", "of ceiling", "runs", "compiles"],
    )
    rows = []
    for program in programs:
        runs = lab.alternate(program, [STOCK, *sides], "levels")
        rows.append([speed_up(runs[STOCK], runs[side]) for side in sides])
        cells = (f"{figure:.2f}" for figure in (figure_of(runs[STOCK]), *rows[-1]))
        share = share_of_ceiling(runs[sides[-1]], ceilings)
        effort = lab.effort(program, sides[-1])
        table.add(program, *cells, lab.compare_bits(program), share, *effort)
    table.add_means(rows, blanks=1)


def run_choice(lab: Experiments) -> None:
    programs = lab.benchmarks or BENCHMARKS
    sides = [TOP, Side(TOP_LEVEL, exhaustive=True)]
    lab.settle(programs, sides)
    table = lab.table(
        "Time with the search's choice, over that with the best of all versions",
        ["benchmark", "ratio", "runs", "compiles", "of all", "bits"],
    )
    rows = []
    for program in programs:
        runs = lab.alternate(program, sides, "choice")
        rows.append([speed_up(runs[TOP], runs[sides[1]])])
        efforts = [*lab.effort(program, TOP), lab.effort(program, sides[1])[1]]
        table.add(program, f"{rows[-1][0]:.2f}", *efforts, lab.compare_bits(program))
    table.add_means(rows)


def run_forms(lab: Experiments) -> None:
    programs = lab.benchmarks or [*BENCHMARKS, "resample"]
    level = max(lab.levels, default=TOP_LEVEL)
    pairs = [
        (Side(None, form="" if form in OURS_ONLY else form), Side(level, form=form))
        for form in ("", *FORMS)
    ]
    sides = list(dict.fromkeys(side for pair in pairs for side in pair))
    lab.settle(programs, sides)
    table = lab.table(
        f"Speed-up of {Side(level)} over the stock platform, through each interface",
        ["benchmark", "source", *FORMS, "generic accesses"],
    )
    rows = []
    for program in programs:
        runs = lab.alternate(program, sides, "forms")
        rows.append([speed_up(runs[stock], runs[ours]) for stock, ours in pairs])
        left = sum(generic_accesses(runs[ours][-1]) for _, ours in pairs)
        table.add(program, *(f"{figure:.2f}" for figure in rows[-1]), str(left))
    table.add_means(rows)


def run_ablation(lab: Experiments) -> None:
    programs = lab.benchmarks or BENCHMARKS
    lesser = [Side(TOP_LEVEL, name) for name in lab.specializations]
    sides = [STOCK, TOP, *lesser]
    lab.settle(programs, sides)
    table = lab.table(
        f"Speed-up of {TOP} over the stock platform, then over itself less one specialization",
        ["benchmark", "stock", *lab.specializations, "bits"],
    )
    rows = []
    for program in programs:
        runs = lab.alternate(program, sides, "ablation")
        rows.append([speed_up(runs[side], runs[TOP]) for side in (STOCK, *lesser)])
        cells = (f"{figure:.2f}" for figure in rows[-1])
        table.add(program, *cells, lab.compare_bits(program))
    table.add_means(rows)


def run_cold(lab: Experiments) -> None:
    ours = lab.chosen_sides([TOP_LEVEL])
    table = lab.table(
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
    for program in lab.benchmarks or BENCHMARKS:
        series = lab.cold_runs(program, [STOCK, *ours])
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
                    lab.compare_bits(program),
                )
    for label, figures in rows.items():
        table.add_means(figures, label=f"geometric mean, {label}")


def run_compile(lab: Experiments) -> None:
    table = lab.table(
        "Compile times in ms, then ours over the stock platform's",
        ["benchmark", *compile_time.HEADINGS],
    )
    compile_time.add_programs(table, lab.testbed, lab.rounds, lab.benchmarks or BENCHMARKS)
    table = lab.table(
        "Compile times in ms of kernels with 20 steps and with 200",
        ["steps", "stock 20", "stock 200", "growth", "ours 20", "ours 200", "growth"],
    )
    compile_time.add_growth(table, lab.testbed, lab.rounds)


def run_overhead(lab: Experiments) -> None:
    ours = lab.chosen_sides([TOP_LEVEL])
    sides = [STOCK, *ours]
    lab.settle(["overhead"], sides)
    table = cost_table(lab, "Overhead", ours)
    add_costs(table, LAUNCH_COSTS, lab.alternate("overhead", sides, "launch"))

    starts: Runs = {side: [] for side in sides}
    for side in turns(sides, WARM_STARTS):
        starts[side].append(lab.testbed.run(lab.settled["overhead", side], "start", "start"))
    add_costs(table, START_COSTS, starts)
    compiles = {side: most_compiles(starts[side]) for side in ours}
    table.add(
        "  compiles",
        "",
        *(text for n in compiles.values() for text in (str(n), "")),
    )
    for side in filter(compiles.get, ours):
        lab.testbed.complain("overhead", f"{side}: a warm start compiled")

    if lab.launches:
        measure_memory(lab, sides)


def measure_memory(lab: Experiments, sides: Sequence[Side]) -> None:
    table = lab.table(
        f"Resident MiB over {lab.launches:,} launches",
        ["platform", "after a tenth", "at the end"],
        label_width=32,
    )
    for measure, label in MEMORY_MEASURES.items():
        for side in sides:
            subject = lab.settled["overhead", side]
            run = lab.testbed.run(subject, measure, measure, str(lab.launches))
            names = ("early_resident_mib", "final_resident_mib")
            table.add(
                f"{side}, {label}",
                *(figure_of([run], n).plain(".1f") for n in names),
            )


def run_costs(lab: Experiments) -> None:
    others = [*lab.rival_platforms, *lab.chosen_sides([TOP_LEVEL])]
    subjects = {side: lab.testbed.cold_subject("costs", side) for side in (STOCK, *others)}
    for subject in subjects.values():
        lab.testbed.run(subject, "warm", "--reps=1", "--warmups=0", *lab.cases)
    runs: Runs = {side: [] for side in subjects}
    for side in turns(list(subjects), lab.rounds):
        runs[side].append(lab.testbed.run(subjects[side], "costs", "--warmups=1", *lab.cases))
    table = cost_table(lab, "Microseconds for a step", others)
    names = (name for each in runs.values() for name in each[0].values if name.endswith("_us"))
    ratios = add_costs(table, {name: name.removesuffix("_us") for name in names}, runs)
    means = (mean_of(column) for column in zip(*ratios, strict=True))
    table.add("geometric mean", "", *(cell for mean in means for cell in ("", f"{mean:.3f}")))


def run_demo(lab: Experiments) -> None:
    programs = lab.benchmarks or list(DEMO)
    sides = [STOCK, Side(max(lab.levels, default=TOP_LEVEL))]
    lab.settle(programs, sides)
    table = lab.table(
        "The same programs on both platforms, each checked against a host result",
        ["program", "stock ms", "TailorCL ms", "speed-up"],
        label_width=36,
    )
    rows = []
    for program in programs:
        runs = lab.alternate(program, sides, "demo")
        lab.compare_bits(program)
        stock, ours = (figure_of(runs[side]) for side in sides)
        rows.append([stock / ours])
        label = f"{program}: {DEMO[program]}" if program in DEMO else program
        table.add(label, stock.plain(".2f"), ours.plain(".2f"), f"{stock / ours:.2f}")
    table.add_means(rows, blanks=2)


def share_of_ceiling(runs: Sequence[Run], ceilings: dict[str, float]) -> str:
    """Returns the share that the runs reach of the device's ceiling that they come closest to."""
    milliseconds = figure_of(runs).value
    shares = {
        name: runs[0].values.get(name, 0) / milliseconds / ceilings[name] for name in CEILINGS
    }
    name = max(shares, key=lambda name: shares[name])
    return f"{shares[name]:.0%} {name}" if shares[name] > 0 else "-"


def generic_accesses(run: Run) -> int:
    kernels = run.values.get("kernels", [])
    return sum(variant["generic_accesses"] for kernel in kernels for variant in kernel["variants"])


def cost_table(lab: Experiments, title: str, sides: Sequence[Side]) -> Table:
    """Starts a table for add_costs, with columns for the stock platform and these sides."""
    headings = ["cost", "stock", *(text for side in sides for text in (str(side), "ratio"))]
    return lab.table(f"{title}; a ratio is the cost over the stock platform's", headings, 32, 14)


def add_costs(table: Table, labels: dict[str, str], runs: Runs) -> list[list[Figure]]:
    """Returns each row's ratios."""
    ratios = []
    for name, label in labels.items():
        stock = figure_of(runs[STOCK], name)
        ours = [figure_of(runs[side], name) for side in runs if side != STOCK]
        cells = (f"{figure:.2f}" for cost in ours for figure in (cost, cost / stock))
        table.add(label, f"{stock:.2f}", *cells)
        ratios.append([cost / stock for cost in ours])
    return ratios


MODES = {
    "levels": run_levels,
    "choice": run_choice,
    "forms": run_forms,
    "ablation": run_ablation,
    "cold": run_cold,
    "compile": run_compile,
    "overhead": run_overhead,
    "apps": run_apps,
    "costs": run_costs,
    "demo": run_demo,
}
