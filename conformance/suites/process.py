"""Runs a test program under time limits and hands over its output as it comes."""

import contextlib
import os
import select
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

POLL_S = 0.2


class OutOfTime(Exception):
    """The whole run is over. The test in progress has no result."""


@dataclass(frozen=True)
class Launcher:
    prefix: Sequence[str]
    environment: Mapping[str, str]
    test_timeout_s: float
    stop: threading.Event

    @contextlib.contextmanager
    def start(self, command: Sequence[str]) -> Iterator["Process"]:
        """Some tests write into the current folder, so each process gets its own."""
        if self.stop.is_set():
            raise OutOfTime
        with (
            tempfile.TemporaryDirectory(prefix="tailorcl-conformance-") as folder,
            subprocess.Popen(
                [*self.prefix, *command],
                cwd=folder,
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            ) as child,
        ):
            try:
                yield Process(child, self)
            finally:
                if child.poll() is None:
                    os.killpg(child.pid, signal.SIGKILL)


class Process:
    def __init__(self, child: "subprocess.Popen[bytes]", launcher: Launcher) -> None:
        self._child = child
        self._launcher = launcher
        self._test_started = time.monotonic()
        self.timed_out = False

    def begin_test(self) -> None:
        self._test_started = time.monotonic()

    @property
    def crashed(self) -> bool:
        return self._child.returncode is not None and self._child.returncode < 0

    def ending(self) -> str:
        if self.timed_out:
            return f"[no result after {self._launcher.test_timeout_s:g} s]"
        code = self._child.returncode
        return f"[{signal.strsignal(-code)}]" if self.crashed else f"[exit status {code}]"

    def lines(self) -> Iterator[str]:
        """Ends when the program does, or when one test has taken too long."""
        pending = b""
        for chunk in self._chunks():
            *whole, pending = (pending + chunk).split(b"\n")
            for line in whole:
                yield line.decode(errors="replace")
        if pending:
            yield pending.decode(errors="replace")

    def _chunks(self) -> Iterator[bytes]:
        assert self._child.stdout is not None
        pipe = self._child.stdout.fileno()
        while self._has_time():
            # A child of the program may hold the pipe open, so its end is not waited for.
            exited = self._child.poll() is not None
            ready = select.select([pipe], [], [], 0 if exited else POLL_S)[0]
            if ready and (chunk := os.read(pipe, 1 << 16)):
                yield chunk
            elif exited:
                return
            elif ready:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    self._child.wait(POLL_S)

    def _has_time(self) -> bool:
        if self._launcher.stop.is_set():
            raise OutOfTime
        self.timed_out = time.monotonic() - self._test_started > self._launcher.test_timeout_s
        return not self.timed_out
