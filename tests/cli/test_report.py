"""tailorcl report, on files with figures that the tests choose."""

import json
import unittest
from typing import Any

from user import MARKUP, PRODUCT, Page, UserTest, flat

# In a run of 3 s, 1 s is repeated. On the stock platform it is 4 s of 5.
COMPARISON = {
    "runs": 3,
    "us": 3e6,
    "repeated_us": 1e6,
    "call_us": 9e5,
    "kernel_us": 4e5,
    "copy_us": 3e5,
    "cold_us": 14e6,
    "stock_us": 5e6,
    "stock_repeated_us": 4e6,
    "stock_call_us": 3e6,
    "stock_kernel_us": 6e6,
    "stock_copy_us": 2e6,
    "stock_cold_us": 9e6,
    "gain_range": {"least": 1.6, "most": 1.7},
    "long_gain_range": {"least": 3.9, "most": 4.2},
}


def variant(name: str, level: int, launches: int, launch_us: float) -> dict[str, Any]:
    assumed = {"group_size": [64, 1, 1], "values": {"2": "00040000"}} if level else {}
    return {
        "id": name,
        "level": level,
        "origin": "compiled",
        "reason": MARKUP,
        "launches": launches,
        "launch_us": launch_us,
        "compile_ms": 300,
        "assumed": assumed,
    }


class Report(UserTest):
    def write(self, name: str, *kernels: Any) -> str:
        (self.home / name).write_text(json.dumps({"format": 1, "launches": 5, "kernels": kernels}))
        return name

    def test_gain_and_break_even(self) -> None:
        variants = [variant("plain", 0, 10, 400), variant("folded", 2, 90, 100)]
        sampled = {"name": MARKUP + "\x1b[2J", "launches": 100, "variants": variants}
        sampled["not_assumed"] = [{"what": "no_alias", "why": MARKUP}]
        entrants = [
            {"kind": "subject", "variant": "other"},
            {"kind": "generic", "speed_up": 0.5},
            {"kind": "tuned", "variant": "folded", "speed_up": 3},
        ]
        raced = {"name": "raced", "launches": 90, "variants": variants[1:]}
        raced["searches"] = [{"entrants": entrants}]
        files = self.write("a.json", sampled), self.write("b.json", raced)

        first, second = json.loads(self.tailorcl("report", "--json", *files).stdout)["kernels"]
        self.assertEqual((first["time_ms"], first["gain"], second["gain"]), (13, 4, 6))
        self.assertAlmostEqual(first["variants"][0]["break_even_launches"], 1000, delta=1)
        table = self.tailorcl("report", *files).stdout
        self.assertIn("10 launches", table)
        table = flat(table)
        self.assertIn("group_size 64x1x1, values #2=1,024", table)
        self.assertNotIn("\x1b", table)
        self.tailorcl("report", *files, "--html=page.html")
        page = Page((self.home / "page.html").read_text())
        self.assertEqual(page.text.count(MARKUP), 8)
        self.assertNotIn("img", page.tags)

    def test_batches_that_have_a_plan(self) -> None:
        for name, plan in (("kept", ["graph", "fusion"]), ("plain", []), ("wide", ["branches"])):
            batch = {"kernels": [name, "next"], "repeats": 1200, "champion": plan, "gain": 1.25}
            report = {"format": 1, "kernels": [], "batches": [batch]}
            (self.home / name).write_text(json.dumps(report))
        table = flat(self.tailorcl("report", "kept", "plain", "wide").stdout)
        self.assertIn("kept 2 1,200 1.25x graph fusion wide 2 1,200 1.25x branches", table)

    def test_files_that_are_no_reports(self) -> None:
        for text, reason in (("{", "not JSON"), ("[]", "not a report"), ('{"format": 9}', "newer")):
            (self.home / "bad").write_text(text)
            self.assertIn(reason, self.tailorcl("report", "bad", status=1).stderr)
        odd = {
            "name": 1,
            "launches": "x",
            "variants": [None, {"launches": 1, "assumed": {"a": {"b": None}}}],
        }
        self.tailorcl("report", self.write("odd", None, 3, odd), "--json", "--html=page.html")
        self.tailorcl("report", "odd")

    def account_of(self, *kernels: Any, **changes: Any) -> Any:
        report = {"format": 1, "kernels": kernels, "comparison": COMPARISON | changes}
        (self.home / "c.json").write_text(json.dumps(report))
        return json.loads(self.tailorcl("report", "--json", "c.json").stdout)

    def test_verdict_comes_first_and_has_the_long_the_short_and_the_first_run(self) -> None:
        account = self.account_of()
        verdict = (
            "On TailorCL a long run is 4.00x as fast (3.90x to 4.20x), this run of 3.00 s is 1.67x "
            "as fast (1.60x to 1.70x), and a first run takes 5.00 s more, which 3 more runs repay, "
            "by 3 timed runs on each platform."
        )
        self.assertEqual(account["verdict"], verdict)
        self.assertTrue(flat(self.tailorcl("report", "c.json").stdout).startswith(verdict))
        self.tailorcl("report", "c.json", "--html=page.html")
        self.assertIn(verdict, Page((self.home / "page.html").read_text()).text)

        parts = {"start_up": 2000, "kernels": 400, "copies": 300, "waits": 200, "host": 100}
        runs = {"run": 3000, "longer_run": 12000, "cold_run": 14000}
        self.assertEqual(account["times_ms"], parts | runs)
        overlapping = account["stock_times_ms"]
        self.assertEqual((overlapping["kernels"], overlapping["copies"]), (3000, 1000))
        self.assertRegex("\n".join(account["advice"]), r"^Copies take 30% .*\nStart-up.* 67% .*$")

    def test_verdict_claims_no_more_than_was_measured(self) -> None:
        unclear = self.account_of(gain_range={"least": 0.9, "most": 1.8})["verdict"]
        self.assertIn("is not clearly faster or slower (0.90x to 1.80x)", unclear)
        self.assertNotIn("repay", unclear)
        slower = self.account_of(us=10e6, gain_range={"least": 0.4, "most": 0.8})["verdict"]
        self.assertIn("is 2.00x as slow (1.25x to 2.50x)", slower)
        self.assertIn("one timed run", self.account_of(runs=1)["verdict"])
        once = self.account_of(repeated_us=0, stock_repeated_us=0)
        self.assertNotIn("long run", once["verdict"])
        self.assertIn("repeats no work", once["notes"][0])
        self.assertIn("not wholly cold", self.account_of(cold_binaries=1)["notes"][0])

    def test_advice_is_about_the_kernels_that_hold_the_time(self) -> None:
        def kernel(name: str, launch_us: float, **more: Any) -> dict[str, Any]:
            arguments = [{"name": "out"}, {"name": "step"}, {"name": "n"}]
            variants = [variant(name, 2, 100, launch_us) | more]
            patterns = [{"argument": 1, "pattern": "linear"}, {"argument": 2, "pattern": "few"}]
            fields = {"launches": 100, "arguments": arguments, "patterns": patterns}
            return {"name": name, "variants": variants} | fields

        kernels = (
            kernel("minor", 50, not_vectorized="it is small"),
            kernel("sweep", 350),
            kernel("scalar", 600, not_vectorized="it calls printf"),
        )
        account = json.loads(self.tailorcl("report", "--json", self.write("r", *kernels)).stdout)
        self.assertRegex(
            "\n".join(account["advice"]),
            r"^scalar, with 60% .* not vectorized: it calls printf.\n"
            r"sweep, with 35% .* cannot have step compiled in, since it changes between launches.$",
        )

    def test_idioms_are_shown_as_text(self) -> None:
        variants = [variant("tuned", 1, 100, 50) | {"idioms": ["a <lock>: left alone"]}]
        file = self.write("r", {"name": "k", "launches": 100, "variants": variants})
        self.assertIn("found a <lock>: left alone", flat(self.tailorcl("report", file).stdout))
        self.tailorcl("report", file, "--html=page.html")
        self.assertIn("a <lock>: left alone", Page((self.home / "page.html").read_text()).text)

    def test_reasons_name_the_arguments_of_a_real_run(self) -> None:
        self.report_of("--jit=eager", PRODUCT, 3)
        said = flat(self.tailorcl("report", "--brief", "report.json").stdout)
        self.assertIn("n was 192 in every launch", said)

    def test_reasons_count_only_the_launches_that_are_known(self) -> None:
        variants = [variant("plain", 0, 500, 400), variant("folded", 2, 1500, 100)]
        arguments = [{}, {}, {"name": "n", "type": "int"}]
        kernel = {"name": "k", "launches": 2000, "variants": variants, "arguments": arguments}
        for pattern, launches in (("few", "at least 1,500 of 2,000"), ("constant", "every")):
            file = self.write("r", kernel | {"patterns": [{"argument": 2, "pattern": pattern}]})
            self.assertIn(f"n was 1,024 in {launches} launch", self.tailorcl("report", file).stdout)


unittest.main()
