"""piglit's cl profile. Each test is a process of its own."""

import ast
import gzip
import json
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from .model import Outcome, SetupError, Shard, Status
from .process import Launcher

PROFILE = "tests/cl.xml.gz"
RESULT_PREFIX = "PIGLIT: "

# The short tier has every test of the API and of building, and one in so many of those that
# execute a program. A hash of the name chooses, so that a new piglit changes the choice little.
SHORT_TIER_SHARE = 16


@dataclass(frozen=True)
class Group:
    name: str
    commands: dict[str, list[str]]

    def tests(self, short: bool) -> list[str]:
        names = sorted(self.commands)
        if short and self.name.startswith("piglit/program/execute"):
            return [name for name in names if zlib.crc32(name.encode()) % SHORT_TIER_SHARE == 0]
        return names

    def shards(self, tests: Sequence[str]) -> list[Shard]:
        return [Shard(self, [test], 1) for test in tests]

    def run(self, tests: Sequence[str], launcher: Launcher) -> Iterator[Outcome]:
        for test in tests:
            with launcher.start(self.commands[test]) as process:
                lines = list(process.lines())
            if process.timed_out:
                status = Status.TIMEOUT
            else:
                status = Status.CRASH if process.crashed else verdict(lines)
            yield Outcome(test, status, "\n".join([*lines, process.ending()]))


def verdict(lines: Sequence[str]) -> Status:
    result = None
    for line in lines:
        if not line.startswith(RESULT_PREFIX):
            continue
        try:
            record = json.loads(line.removeprefix(RESULT_PREFIX))
        except json.JSONDecodeError:
            continue
        if "fail" in record.get("subtest", {}).values():
            return Status.FAIL
        result = record.get("result", result)
    return Status(result) if result in ("pass", "skip") else Status.FAIL


def installed() -> Path | None:
    folders = [*Path("/usr/lib").glob("*/piglit"), Path("/usr/lib/piglit")]
    return next((folder for folder in folders if (folder / PROFILE).is_file()), None)


def suites(root: Path) -> list[Group]:
    if not (root / PROFILE).is_file():
        raise SetupError(f"{root} is not a built piglit: it has no {PROFILE}")
    with gzip.open(root / PROFILE) as file:
        profile = ElementTree.parse(file).getroot()

    groups: dict[str, dict[str, list[str]]] = defaultdict(dict)
    for test in profile:
        options = {
            option.attrib["name"]: ast.literal_eval(option.attrib["value"]) for option in test
        }
        program, *arguments = options.get("command") or [
            "cl-program-tester",
            str(root / options["filename"]),
        ]
        *folders, name = re.sub(r"[\s:]+", "_", test.attrib["name"]).split("@")
        groups["/".join(["piglit", *folders])][name] = [str(root / "bin" / program), *arguments]
    return [Group(name, commands) for name, commands in sorted(groups.items())]
