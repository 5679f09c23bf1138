"""`stand_in.py ADDRESS ARGUMENTS` acts as `python ARGUMENTS`. It imports little, to be quick."""

import _signal
import _socket
import marshal
import os
import sys

_, address, *arguments = sys.argv

# An interpreter reads these as it starts, which the nursery's has done.
HARMLESS = {"PYTHONUNBUFFERED", "PYTHONDONTWRITEBYTECODE", "PYTHON_VERSION", "PYTHON_SHA256"}
HARMLESS |= {"PYTHONPATH"}  # The nursery follows this one itself.
settings = {
    (name, value)
    for name, value in os.environ.items()
    if name.startswith(("PYTHON", "LC_ALL")) and name not in HARMLESS
}
program = arguments[1:] if arguments[:1] == ["-P"] else arguments
is_usual = program and (program[0] in ("-m", "-c") or os.path.isfile(program[0]))
if not is_usual or settings - {("PYTHONUTF8", "1")} or any(map(os.isatty, (0, 1, 2))):
    os.execv(sys.executable, [sys.executable, *arguments])

line = _socket.socket(_socket.AF_UNIX, _socket.SOCK_SEQPACKET)
line.connect(address)
streams = b"".join(number.to_bytes(4, sys.byteorder) for number in (0, 1, 2))
order = marshal.dumps((arguments, dict(os.environ), os.getcwd()))
line.sendmsg([order], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, streams)])
os.closerange(0, 3)  # A pipe must end when the program closes it.

pid = int(line.recv(20))
for number in (_signal.SIGINT, _signal.SIGTERM, _signal.SIGHUP):
    _signal.signal(number, lambda number, _: os.kill(pid, number))
status = int(line.recv(20))
if status < 0:  # A signal ended it.
    if -status != _signal.SIGKILL:
        _signal.signal(-status, _signal.SIG_DFL)
    os.kill(os.getpid(), -status)
os._exit(status)
