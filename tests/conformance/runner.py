"""Tests conformance/run from outside, on suites and a product that are only scripts."""

import gzip
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

HERE = Path(__file__).resolve().parent
RUNNER = HERE.parents[1] / "conformance" / "run"
PIGLIT_TESTS = ("passes", "crashes", "fails", "fails_in_part", "hangs", "quits", "skips")
EXIT_UNEXPECTED, EXIT_SETUP, EXIT_UNFINISHED = 1, 2, 3


class RunnerTest(unittest.TestCase):
    def setUp(self) -> None:
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.results = self.root / "results.txt"
        self.journal = self.root / "conformance/cpu/journal.txt"
        self.calls = self.root / "calls.txt"
        for folder in ("bin", "cts", "tests"):
            (self.root / folder).mkdir()
        product = self.root / "bin" / "tailorcl"
        product.write_text('#!/bin/sh\nshift\nON_TAILORCL=1 exec "$@"\n')
        product.chmod(0o755)
        (self.root / "cts" / "test_api").symlink_to(HERE / "fake_suite")
        (self.root / "bin" / "fake").symlink_to(HERE / "fake_suite")

        profile = ElementTree.Element("PiglitTestList")
        for name in PIGLIT_TESTS:
            test = ElementTree.SubElement(profile, "Test", name=f"api@{name}")
            command = repr(["fake", "--piglit", name])
            ElementTree.SubElement(test, "option", name="command", value=command)
        packed = gzip.compress(ElementTree.tostring(profile))
        (self.root / "tests" / "cl.xml.gz").write_bytes(packed)

    def run_suite(self, suite: str, arguments: str, status: int, **behaviours: str) -> str:
        self.calls.write_text("")
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("TAILORCL_")}
        paths = [f"--{suite}={self.root}", f"--build={self.root}", f"--results={self.results}"]
        done = subprocess.run(
            [sys.executable, "-B", str(RUNNER), *paths, "--jobs", "1", *arguments.split()],
            env=inherited
            | {"CALLS": str(self.calls), "JOURNAL": str(self.journal)}
            | {"TAILORCL_ADAPTIVITY_LEVEL": "1"}
            | {f"BEHAVIOUR_{name}": behaviour for name, behaviour in behaviours.items()},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        self.assertEqual(done.returncode, status, done.stdout)
        return done.stdout

    def ran(self) -> list[list[str]]:
        """For each test of the last run: its name, its process id and its settings."""
        return [line.split() for line in self.calls.read_text().splitlines()]

    def statuses(self) -> dict[str, str]:
        lines = self.journal.read_text().splitlines()
        return {line.rsplit("/", 1)[1]: line.split()[1] for line in lines}

    def test_each_ending_of_a_piglit_test_gets_its_status(self) -> None:
        self.run_suite("piglit", "--exclude hangs", EXIT_UNEXPECTED)
        self.assertEqual(
            self.statuses(),
            {"passes": "pass", "crashes": "crash", "skips": "skip"}
            | dict.fromkeys(("fails", "fails_in_part", "quits"), "fail"),
        )

    def test_cts_tests_share_a_process_and_outlive_one_that_ends_it(self) -> None:
        output = self.run_suite("cts", "--exclude hangs", EXIT_UNEXPECTED)
        self.assertEqual(
            self.statuses(),
            {"first": "pass", "crashes": "crash", "fails": "fail"}
            | {"skips": "skip", "quits": "fail", "last": "pass"},
        )
        self.assertEqual(len({process for _, process, *_ in self.ran()}), 3)
        log = self.root / "conformance/cpu/logs/eager/cts/api/fails.log"
        self.assertIn(str(log), output)
        self.assertIn("wrong at element 3", log.read_text())

    def test_a_hanging_test_is_killed_and_the_next_one_starts(self) -> None:
        for suite in ("piglit", "cts"):
            self.run_suite(suite, "--filter hangs|quits --timeout 2", EXIT_UNEXPECTED)
            self.assertEqual(self.statuses()["hangs"], "timeout")
            self.assertIn("quits", self.statuses())
            for _, process, *_ in self.ran():
                self.assertRaises(ProcessLookupError, os.kill, int(process), 0)
            self.journal.unlink()

    def test_resuming_runs_what_the_interrupted_run_left(self) -> None:
        tests = "--filter first|skips|last"
        self.run_suite("cts", tests, 0)
        self.run_suite("cts", tests, EXIT_UNFINISHED, last="interrupts")
        self.run_suite("cts", f"{tests} --resume", 0)
        self.assertEqual([name for name, *_ in self.ran()], ["last"])
        self.run_suite("cts", f"{tests} --resume", 0)
        self.assertEqual(self.ran(), [])

    def test_a_failure_is_known_only_with_a_reason_which_updates_keep(self) -> None:
        tests = "--filter passes|fails$"
        output = self.run_suite("piglit", f"{tests} --update", EXIT_UNEXPECTED)
        self.assertIn("not a known failure", output)
        self.assertIn("no reason is recorded", self.run_suite("piglit", tests, EXIT_UNEXPECTED))

        explained = self.results.read_text().replace("fails:", "fails: see 5.2: it is wrong")
        self.results.write_text(explained)
        self.assertIn("see 5.2: it is wrong", self.run_suite("piglit", f"{tests} --update", 0))
        self.assertEqual(self.results.read_text(), explained)
        self.assertIn("improved", self.run_suite("piglit", tests, 0, fails="passes"))

    def test_a_cts_test_skips_if_it_leaves_out_every_part(self) -> None:
        self.run_suite("cts", "--filter first|last", 0, first="skips_each", last="skips_one")
        self.assertEqual(self.statuses(), {"first": "skip", "last": "pass"})

    def test_a_committed_pass_binds_every_mode(self) -> None:
        self.results.write_text("[piglit/api]\npass eager:\n  passes\n")
        for mode, behaviour in (("eager", "fails"), ("eager", "skips"), ("level0", "crashes")):
            arguments = f"--filter passes --modes {mode}"
            output = self.run_suite("piglit", arguments, EXIT_UNEXPECTED, passes=behaviour)
            self.assertIn("piglit/api/passes: was pass", output)

    def test_modes_set_their_own_variables_and_warm_follows_eager(self) -> None:
        self.run_suite("piglit", "--filter passes --modes warm,level0", 0)
        cache = f"cache={self.root.resolve()}/conformance/cpu/cache"
        self.assertEqual(
            [settings for _, _, *settings in self.ran()],
            [
                ["level=0", "jit=", "ours=1", cache],
                ["level=", "jit=eager", "ours=1", cache],
                ["level=", "jit=background", "ours=1", cache],
            ],
        )

    def test_the_baseline_runs_only_what_did_not_pass(self) -> None:
        output = self.run_suite("piglit", "--filter passes|crashes --baseline", EXIT_UNEXPECTED)
        self.assertEqual([call[0] for call in self.ran() if "ours=" in call], ["crashes"])
        self.assertIn("stock passes piglit/api/crashes", output)

    def test_a_bad_setup_is_named(self) -> None:
        self.assertIn("no test", self.run_suite("piglit", "--filter absent", EXIT_SETUP))
        self.results.write_text("[piglit/api]\npassed eager: passes\n")
        self.assertIn("results.txt:2", self.run_suite("piglit", "", EXIT_SETUP))
        (self.root / "cts" / "test_api").unlink()
        self.assertIn("no CTS program", self.run_suite("cts", "", EXIT_SETUP))


if __name__ == "__main__":
    unittest.main()
