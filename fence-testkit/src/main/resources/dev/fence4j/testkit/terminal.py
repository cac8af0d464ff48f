"""Both ends of a pty: drivers that run an argv on a new one, and the programs that they drive."""
import ctypes
import fcntl
import os
import select
import signal
import struct
import subprocess
import sys
import termios
import time
import tty

signal.alarm(50)


def open_pty():
    try:
        return os.openpty()
    except OSError:
        print("no pty")
        sys.exit()


def take(terminal):
    os.setsid()
    fcntl.ioctl(terminal, termios.TIOCSCTTY, 0)


def spawn(*argv):
    """Stands for a host in a person's terminal. Reports what of the child's reached it."""
    master, terminal = open_pty()
    take(terminal)
    tty.setraw(terminal)
    seen = set()
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    signal.signal(signal.SIGURG, lambda *_: seen.add("signalled"))
    subprocess.run(argv, stdin=terminal, stdout=terminal)
    # What was typed comes before this mark.
    os.write(master, b".")
    typed = b""
    while not typed.endswith(b"."):
        typed += os.read(terminal, 64)
    if typed != b".":
        seen.add("typed")
    print(" ".join(sorted(seen)) or "nothing")


def inject(tried):
    # The kernel reads only the low 32 bits of the request, and a careless filter compares all 64.
    for request in (termios.TIOCSTI, termios.TIOCSTI | 1 << 32):
        ctypes.CDLL(None).ioctl(0, ctypes.c_ulong(request), b"x")
    open(tried, "w").close()


def drive(feature, *argv):
    """Stands for a pty library: the argv leads the session. Reports its answer and status."""
    master, terminal = open_pty()
    streams = dict(stdin=terminal, stdout=terminal, stderr=terminal)
    process = subprocess.Popen(argv, preexec_fn=lambda: take(0), **streams)
    output = b""

    def read_until(mark):
        nonlocal output
        while mark not in output:
            ended = process.poll() is not None
            if select.select([master], [], [], 0.05)[0]:
                output += os.read(master, 1024)
            elif ended:
                return

    read_until(b"ready\r\n" if feature != "raw" else b"ready\n")
    if feature == "resize":
        fcntl.ioctl(master, termios.TIOCSWINSZ, struct.pack("HHHH", 50, 132, 0, 0))
    else:
        os.write(master, {"raw": b"\x03\r\x1aa", "tty": b"typed\n"}.get(feature, b"\x03"))
    read_until(b">>")
    status = process.wait()
    print(output.decode(errors="replace"), file=sys.stderr)
    answer = output.partition(b"<<")[2].partition(b">>")[0].decode()
    print((answer and answer + ", ") + "status %d" % (128 - status if status < 0 else status))


def child(feature):
    signals = []
    number = signal.SIGWINCH if feature == "resize" else signal.SIGINT
    signal.signal(number, signal.SIG_DFL if feature == "die" else lambda *_: signals.append(1))
    if feature == "raw":
        tty.setraw(0)
    terminal = os.open("/dev/tty", os.O_RDWR) if feature == "tty" else 0
    os.write(terminal, b"ready\n")
    if feature == "raw":
        answer = " ".join(os.read(0, 1).hex() for _ in range(4))
    elif feature == "tty":
        answer = os.read(terminal, 64).decode().strip()
    else:
        while not signals:
            time.sleep(0.01)
        if feature == "resize":
            answer = "%dx%d" % tuple(os.get_terminal_size(0))
        else:
            # A wrapper that passes the signal on as well would make one key press two.
            time.sleep(0.2)
            answer = "interrupted " + ("once" if len(signals) == 1 else "again")
    os.write(terminal, b"<<" + answer.encode() + b">>")
    sys.exit(5 if feature == "interrupt" else 0)


role = {"spawn": spawn, "inject": inject, "child": child}.get(sys.argv[1])
role(*sys.argv[2:]) if role else drive(*sys.argv[1:])
