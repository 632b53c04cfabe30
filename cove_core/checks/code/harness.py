"""The script that `SubprocessRunner` starts. It runs one test and writes down how it ended.

Only reaching the end of the test counts as a pass, so code that exits early leaves no outcome.
"""

import ast
import json
import os
import reprlib
import resource
import sys
from pathlib import Path
from types import ModuleType
from typing import Any


def main(job_file: str, outcome_file: str) -> None:
    job = json.loads(Path(job_file).read_text())
    _limit(resource.RLIMIT_CORE, 0)
    _limit(resource.RLIMIT_FSIZE, job["file_bytes"])
    _limit(resource.RLIMIT_CPU, job["cpu_seconds"])  # ends it even if the parent has died
    if sys.platform == "linux":
        _limit(resource.RLIMIT_AS, job["memory_bytes"])
    try:
        failure = _run(job["code"], job["test"])
    except SystemExit:
        failure = "the code exited before the test finished"
    except BaseException as error:
        failure = f"{type(error).__name__}: {error}".removesuffix(": ")
    outcome = "passed" if failure is None else f"failed {failure}"
    Path(outcome_file).write_bytes(outcome.encode(errors="replace")[:1000])
    os._exit(0)  # without waiting for any threads that the code left running


def _limit(kind: int, amount: int) -> None:
    ceiling = resource.getrlimit(kind)[1]
    amount = amount if ceiling == resource.RLIM_INFINITY else min(amount, ceiling)
    resource.setrlimit(kind, (amount, amount))


def _run(code: str, test: str) -> str | None:
    # Not "__main__", so that a demonstration under the usual guard stays out of the way.
    module = sys.modules["answer"] = ModuleType("answer")
    names: dict[str, Any] = vars(module)
    exec(compile(code, "<answer>", "exec"), names)
    match ast.parse(test).body:
        case [ast.Assert(test=ast.Compare(left=left, ops=[ast.Eq()], comparators=[right]))]:
            got, expected = (
                eval(compile(ast.Expression(side), "<test>", "eval"), names)
                for side in (left, right)
            )
            return None if got == expected else f"the result was {reprlib.repr(got)}"
    exec(compile(test, "<test>", "exec"), names)
    return None


if __name__ == "__main__":
    main(*sys.argv[1:])
