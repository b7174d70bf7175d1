"""Gets last words from a job that hangs, exits or crashes, so that the student is told the line."""

import faulthandler
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from types import FrameType
from typing import NoReturn

from grader.model.evidence import Failure
from grader.running.messages import STACK_FILE, STOP_FILE
from grader.running.worker.probe import Probe


def prepare(probe: Probe) -> None:
    home = probe.shared.setup.home
    real_exit = os._exit

    def interrupted(_: int, frame: FrameType | None) -> None:
        probe.stop(Failure("timeout"), frame)

    def _exit(status: int) -> NoReturn:
        if probe.channel.in_job:
            probe.stop(Failure("exit", f"The code ended Python with os._exit({status})."), sys._getframe())
        real_exit(status)

    os._exit = _exit
    stack = os.open(os.path.join(home, STACK_FILE), os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
    faulthandler.enable(stack, all_threads=False)
    if sys.platform != "win32" and probe.shared.setup.fork:
        signal.signal(signal.SIGUSR1, interrupted)
        # Python's handler has to wait for a loop in C to end. This one does not.
        faulthandler.register(signal.SIGUSR1, stack, all_threads=False, chain=True)
    else:
        threading.Thread(target=_watcher(probe, os.path.join(home, STOP_FILE)), daemon=True).start()


def _watcher(probe: Probe, stop_file: str) -> Callable[[], None]:
    """Without signals, a thread looks for the request to stop, and for the supervisor's death."""
    main, sleep, exists = threading.get_ident(), time.sleep, os.access

    def watch() -> None:
        while not exists(stop_file, os.F_OK):
            sleep(0.05)
            probe.channel.ping()
        probe.stop(Failure("timeout"), sys._current_frames().get(main))

    return watch
