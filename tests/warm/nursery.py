"""Import the slow packages once, and fork a program for each stand-in that connects."""

import atexit
import gc
import importlib.util
import io
import marshal
import os
import runpy
import select
import signal
import socket
import sys
import threading
from contextlib import suppress

from warm import redirected
from warm.preload import forget_ladder, preload


def serve(address):
    """Returns only in a new process, with the order for its program and that program's streams."""
    lines = {}  # To each stand-in, by the process id of its program.
    bell, ringer = socket.socketpair()  # It rings when a program ends.
    with bell, ringer, socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener:
        listener.bind(address)
        listener.listen(128)
        ringer.setblocking(False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        signal.set_wakeup_fd(ringer.fileno())
        print("ready", flush=True)
        while True:
            ready, _, _ = select.select([sys.stdin, bell, listener, *lines.values()], [], [])
            if bell in ready:
                bell.recv(4096)
            reap(lines, abandoned=list(lines.values()) if sys.stdin in ready else ready)
            if sys.stdin in ready:
                os._exit(0)
            if listener not in ready:
                continue
            line, _ = listener.accept()
            order, streams, *_ = socket.recv_fds(line, 1 << 20, 3)
            if not order:  # The stand-in was killed before it could speak.
                line.close()
            elif pid := os.fork():
                lines[pid] = line
                tell(line, pid)
                for stream in streams:
                    os.close(stream)
            else:
                signal.set_wakeup_fd(-1)
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                for other in [line, *lines.values()]:
                    other.close()
                return marshal.loads(order), streams


def reap(lines, abandoned):
    """Report each program's end to its stand-in. If that was killed, so is the program."""
    for pid, line in list(lines.items()):
        if line in abandoned:
            os.kill(pid, signal.SIGKILL)
        ended, status = os.waitpid(pid, 0 if line in abandoned else os.WNOHANG)
        if ended:
            tell(line, os.waitstatus_to_exitcode(status))
            lines.pop(pid).close()


def tell(line, number):
    with suppress(OSError):
        line.send(b"%d" % number)


def become(arguments, environment, folder, streams):
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder)
    sys.stdin = sys.__stdin__ = _text(0, "rb", errors="surrogateescape")
    sys.stdout = sys.__stdout__ = _text(1, "wb", errors="surrogateescape")
    sys.stderr = sys.__stderr__ = _text(2, "wb", errors="backslashreplace", line_buffering=True)
    signal.signal(signal.SIGINT, signal.default_int_handler)

    safe = arguments[0] == "-P"
    sys.argv = arguments[safe:]
    del sys.path[0]
    paths = sys.modules["ladder.paths"]
    beside = os.path.dirname(os.path.realpath(sys.argv[0]))
    first = [] if safe else [{"-m": folder, "-c": ""}.get(sys.argv[0], beside)]
    shadowed = any(os.path.exists(os.path.join(place, "ladder.py")) for place in first)
    if shadowed or environment.get("PYTHONPATH") or paths.find_course() != paths.COURSE:
        forget_ladder()
    if environment.get("PYTHONPATH"):
        follow_python_path(environment["PYTHONPATH"])
    sys.path[:0] = first

    if sys.argv[0] == "-m":
        runpy.run_module(sys.argv.pop(1), run_name="__main__", alter_sys=True)
    elif sys.argv[0] == "-c":
        exec(sys.argv.pop(1), {"__name__": "__main__"})
    else:
        runpy.run_path(os.path.abspath(sys.argv[0]), run_name="__main__")


def follow_python_path(folders):
    sys.path[:0] = map(os.path.abspath, folders.split(os.pathsep))
    sys.modules.pop("sitecustomize", None)
    if importlib.util.find_spec("sitecustomize"):
        importlib.import_module("sitecustomize")


def _text(number, mode, **options):
    direct = mode == "wb" and bool(os.environ.get("PYTHONUNBUFFERED"))
    raw = open(number, mode, 0 if direct else -1, closefd=False)  # noqa: SIM115
    return io.TextIOWrapper(raw, "utf-8", newline="\n", write_through=direct, **options)


def leave(status):
    """As Python does, but without taking every module apart, which outlasts most programs."""
    threading._shutdown()
    atexit._run_exitfuncs()
    for stream in (sys.stdout, sys.stderr):
        if not stream.closed:
            stream.flush()
    os._exit(status)


def main(address):
    gc.disable()
    preload()
    gc.freeze()
    gc.enable()
    order, streams = serve(address)
    redirected(address).start()
    try:
        become(*order, streams)
    except SystemExit as stop:
        if not isinstance(stop.code, int):
            raise
        leave(stop.code)
    leave(0)


main(sys.argv[1])
