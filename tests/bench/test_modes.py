"""The modes of `scripts/bench` that run the plain programs, at a size that takes no time."""

import json
import math
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]


def measure(*arguments: str) -> Any:
    """Returns what the command saves. It fails if any run has a wrong result."""
    with tempfile.NamedTemporaryFile("r") as saved:
        command = [sys.executable, "-B", str(ROOT / "scripts/bench"), *arguments]
        command += ["--build", os.environ["BUILD_FOLDER"], "--device=cpu", "--size=tiny"]
        subprocess.check_call([*command, "--rounds=1", "--reps=1", "--json", saved.name])
        return json.load(saved)


class Modes(unittest.TestCase):
    def figures(self, table: Any) -> dict[str, float]:
        """Returns the first row's numbers by their headings."""
        cells = zip(table["headings"][1:-1], table["rows"][0][1:-1], strict=True)
        figures = {heading: float(cell.split()[0]) for heading, cell in cells}
        self.assertTrue(all(math.isfinite(figure) and figure > 0 for figure in figures.values()))
        return figures

    def test_every_interface_gives_the_bits_of_the_source(self) -> None:
        saved = measure("forms", "-b", "triad")
        self.assertLessEqual({"SPIR-V", "binary", "SVM"}, set(self.figures(saved["tables"][0])))
        runs = [run for run in saved["runs"] if run["ours"] and run["benchmark"] == "triad"]
        self.assertEqual(len({run["form"] for run in runs}), 8)
        self.assertEqual(len({run["hash"] for run in runs}), 1)

    def test_ablation_takes_the_names_that_the_library_has(self) -> None:
        saved = measure("ablation", "-b", "triad", "-s", "group_size,fusion")
        self.assertEqual(list(self.figures(saved["tables"][0])), ["stock", "group_size", "fusion"])


if __name__ == "__main__":
    unittest.main()
