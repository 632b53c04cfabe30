"""Running model-written code, which happens only through a runner that the user passes."""

import json
import math
import os
import signal
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from cove_core.errors import UsageError

_HARNESS = Path(__file__).with_name("harness.py")
_MAX_FILE_BYTES = 16 * 2**20


@dataclass(frozen=True, kw_only=True)
class SubprocessRunner:
    """Runs each test in a fresh Python process, with limits on time and memory.

    This is no sandbox. The code runs as you, and can read your files and reach the network.
    For code that you do not trust, pass a runner that uses a container or a virtual machine.

    Args:
        seconds: The wall-clock limit for one test, with the interpreter's start.
        memory_mb: The limit on the address space. Only Linux enforces it.
    """

    seconds: float = 10
    memory_mb: int = 1024

    def __post_init__(self) -> None:
        if os.name != "posix":
            raise UsageError("SubprocessRunner needs Linux or macOS. Pass a runner of your own.")
        for name, value in vars(self).items():
            if not (isinstance(value, int | float) and 0 < value < math.inf):
                raise UsageError(f"SubprocessRunner.{name} must be above 0, not {value!r}.")

    def __call__(self, code: str, test: str) -> str | None:
        from tempfile import TemporaryDirectory

        job = {
            "code": code,
            "test": test,
            "cpu_seconds": math.ceil(self.seconds) + 1,
            "memory_bytes": int(self.memory_mb * 2**20),
            "file_bytes": _MAX_FILE_BYTES,
        }
        with TemporaryDirectory(prefix="cove-", ignore_cleanup_errors=True) as folder:
            job_file, outcome_file, home = (
                Path(folder, name) for name in ("job", "outcome", "home")
            )
            home.mkdir()
            job_file.write_text(json.dumps(job))
            status = self._run([str(job_file), str(outcome_file)], home)
            if status is None:
                return f"it ran past the limit of {self.seconds:g} seconds"
            if not outcome_file.is_file():
                return f"the process ended with status {status} before the test finished"
            with outcome_file.open(errors="replace", encoding="utf-8") as written:
                outcome = written.read(500)
        return None if outcome == "passed" else outcome.removeprefix("failed ")

    def _run(self, arguments: list[str], home: Path) -> int | None:
        """The exit status, or None if time ran out. No process of its group outlives it."""
        import subprocess

        # Numeric libraries reserve memory for a thread on every core, past the limit.
        threads = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        process = subprocess.Popen(
            [sys.executable, "-I", "-B", str(_HARNESS), *arguments],
            cwd=home,
            env={"PATH": os.defpath, "HOME": str(home), "TMPDIR": str(home), **threads},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        try:
            return process.wait(self.seconds)
        except subprocess.TimeoutExpired:
            return None
        finally:
            with suppress(ProcessLookupError, PermissionError):  # the group is already empty
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
