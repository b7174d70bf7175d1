"""Grades ever larger classes of distinct programs: is the time linear, and does the supervisor stay small?"""

import argparse
import os
import re
import sys
import tempfile
from pathlib import Path

from benchmarks import sides
from benchmarks import work as works
from benchmarks.measure import GRADER, measure, use_bytecode

# The kernel's own high-water mark misses no peak, as sampling could.
SUPERVISOR = """
import atexit, runpy
atexit.register(lambda: print(open("/proc/self/status").read()))
runpy.run_module("grader", run_name="__main__")
"""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", type=int, default=[2_000, 20_000])
    parser.add_argument("--work", choices=works.WORKS, default="card")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    options = parser.parse_args()
    use_bytecode()
    print("students  seconds  ms each  against the first  supervisor MB  all processes MB  wrong verdicts")
    first, all_right = 0.0, True
    for size in options.sizes:
        with tempfile.TemporaryDirectory() as scratch:
            work = works.load(options.work, Path(scratch, "course")).sized(size)
            (command,), failures = sides.grader(work, Path(scratch, "run"), options.jobs)
            arguments = [sys.executable, "-c", SUPERVISOR, *command.arguments[len(GRADER) :]]
            cost = measure([command._replace(arguments=arguments)])
            (kilobytes,) = re.findall(r"VmHWM:\s*(\d+)", (command.folder / "log").read_text("utf-8"))
            wrong = work.misgraded(failures())
        each = 1000 * cost.seconds / size
        first, all_right = first or each, all_right and not wrong
        times = f"{size:>8} {cost.seconds:>8.1f} {each:>8.1f} {each / first:>17.2f}x"
        print(f"{times} {int(kilobytes) / 1024:>14.0f} {cost.megabytes:>17.0f} {len(wrong):>15}", flush=True)
    return not all_right


if __name__ == "__main__":
    sys.exit(main())
