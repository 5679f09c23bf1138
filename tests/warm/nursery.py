"""Import the slow packages once, and fork a program for each stand-in that connects."""

import atexit
import gc
import importlib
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

# Others' packages only, and none that reads a setting of the tests' as it is imported.
SLOW = ["mcp", "mcp.server.mcpserver", "openai", "openai.resources.chat", "jsonschema", "chardet"]
SLOW += ["fastapi", "uvicorn", "numpy", "pptx", "docx", "openpyxl", "pypdf", "rich.console"]
SLOW += ["dotenv", "platformdirs", "psutil", "filelock", "httpcore2", "anyio._backends._asyncio"]
SLOW += ["ipykernel.kernelapp", "ipykernel.debugger", "pygments.lexers.python", "bm25s"]


def accept(address):
    """Returns only in a new process, with the connection that it is to serve."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener:
        listener.bind(address)
        listener.listen(128)
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        print("ready", flush=True)
        while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
            line, _ = listener.accept()
            if not os.fork():
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                return line
            line.close()
    os._exit(0)


def supervise(line, pid):
    """Report the program's end to its stand-in. If that is killed, so is the program."""

    def watch():
        with suppress(OSError):
            line.recv(1)
        with suppress(OSError):
            os.kill(pid, signal.SIGKILL)

    threading.Thread(target=watch, daemon=True).start()
    with suppress(OSError):
        line.send(b"%d" % pid)
        line.send(b"%d" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
    os._exit(0)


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
    first = {"-m": folder, "-c": ""}.get(
        sys.argv[0], os.path.dirname(os.path.realpath(sys.argv[0]))
    )
    sys.path[:1] = [] if safe else [first]
    if sys.argv[0] == "-m":
        runpy.run_module(sys.argv.pop(1), run_name="__main__", alter_sys=True)
    elif sys.argv[0] == "-c":
        exec(sys.argv.pop(1), {"__name__": "__main__"})
    else:
        runpy.run_path(os.path.abspath(sys.argv[0]), run_name="__main__")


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
    for name in SLOW:
        importlib.import_module(name)
    gc.freeze()
    line = accept(address)
    order, streams, *_ = socket.recv_fds(line, 1 << 20, 3)
    if pid := os.fork():
        for stream in streams:
            os.close(stream)
        supervise(line, pid)
    line.close()
    redirected(address).start()
    try:
        become(*marshal.loads(order), streams)
    except SystemExit as stop:
        if not isinstance(stop.code, int):
            raise
        leave(stop.code)
    leave(0)


main(sys.argv[1])
