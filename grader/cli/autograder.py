"""What the two scripts of a Gradescope bundle run. It is no part of the `grader` command."""

import sys
from pathlib import Path

from grader.check.gradescope.run import prepare, run
from grader.model.errors import GraderError

if __name__ == "__main__":
    action, root = sys.argv[1:]
    try:
        {"prepare": prepare, "run": run}[action](Path(root))
    except GraderError as error:
        sys.exit(str(error))
