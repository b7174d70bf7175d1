"""The worker: configures pytest once, then runs each job in a fork of itself, or runs one job and ends."""

import gc
import importlib
import os
import signal
import socket
import sys
import traceback
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

import msgspec
import pytest

from grader.running import workspace
from grader.running.guards import Guards
from grader.running.messages import Job, Setup, framed, read_frame
from grader.running.worker import dying
from grader.running.worker.channel import Channel
from grader.running.worker.job import run_job
from grader.running.worker.modules import Shared
from grader.running.worker.probe import Probe
from grader.running.worker.session import with_pytest
from grader.running.worker.warm_up import warm_up

JOBS = msgspec.msgpack.Decoder(Job)


def main() -> None:
    control, events = os.dup(0), os.dup(1)
    nowhere = os.open(os.devnull, os.O_RDWR)
    for fd in (0, 1):
        os.dup2(nowhere, fd)
    setup = msgspec.msgpack.decode(read_frame(control), type=Setup)
    shared = Shared(setup)
    if setup.fork:
        os.close(events)
        if setup.warm_up:
            warm_up(setup.home)
        with_pytest(setup, lambda session: serve(session, shared, socket.socket(fileno=control)))
    else:
        job = JOBS.decode(read_frame(control))
        with_pytest(setup, lambda session: work(session, shared, job, events, None))


def serve(session: pytest.Session, shared: Shared, control: socket.socket) -> None:
    """Answer the supervisor's requests, until it goes away."""
    assert sys.platform != "win32"
    setup = shared.setup
    writable = [os.path.join(setup.home, name) for name in (workspace.WORK, workspace.TEMP)]
    guards = Guards(setup.settings.limits, writable, setup.private, setup.confine)
    child, preloaded = 0, None
    try:
        while True:
            _, fds, _, _ = socket.recv_fds(control, 1, 1)
            request, *modules = read_frame(control.fileno()).decode().split()
            if request == "guards":
                answer = " ".join(guards.names)
            elif request == "end":
                answer, child = str(end(child)), 0
            else:
                if modules != preloaded:
                    preloaded = modules
                    preload(modules)
                if not (child := os.fork()):
                    try:
                        control.close()
                        os.setsid()
                        job = JOBS.decode(read_frame(fds[0]))
                        work(session, shared, job, fds[0], guards)
                    finally:
                        traceback.print_exc()
                        os._exit(70)
                os.close(fds[0])
                answer = str(child)
            control.sendall(framed(answer.encode()))
    except (EOFError, ConnectionError):  # The supervisor has died.
        if child:
            end(child)
        workspace.remove(Path(setup.home))
        os._exit(0)


def preload(modules: list[str]) -> None:
    for name in modules:
        with suppress(Exception):  # The job will meet the same error, where it can be reported.
            importlib.import_module(name)
    gc.collect()
    gc.freeze()  # A collection in a fork would otherwise copy every page that holds an object.


def end(child: int) -> int:
    assert sys.platform != "win32"
    for kill in (os.kill, os.killpg):
        with suppress(OSError):
            kill(child, signal.SIGKILL)
    status = os.waitpid(child, 0)[1]
    with suppress(ChildProcessError):
        while True:  # the orphans that this process has adopted
            if os.waitpid(-1, os.WNOHANG)[0] == 0:
                import psutil

                for orphan in psutil.Process().children(recursive=True):
                    with suppress(psutil.Error):
                        orphan.kill()
    return os.waitstatus_to_exitcode(status)


def work(session: pytest.Session, shared: Shared, job: Job, events: int, guards: Guards | None) -> NoReturn:
    probe = Probe(shared, job, Channel(events, job.token))
    dying.prepare(probe)
    if guards:
        guards.apply()
    run_job(session, probe)
    probe.channel.leave()


if __name__ == "__main__":
    main()
