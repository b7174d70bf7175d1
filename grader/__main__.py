import os
import sys

if __name__ == "__main__":
    # `python -m` searches the current folder first, where a student's random.py would replace Python's.
    if not sys.flags.safe_path and sys.path[0] == os.getcwd():
        del sys.path[0]

    from grader.cli import main

    sys.exit(main())
