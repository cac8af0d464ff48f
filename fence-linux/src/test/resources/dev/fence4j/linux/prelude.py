"""What each test's few lines of Python start with."""
import ctypes, errno, fcntl, os, resource, select, signal, socket, struct, subprocess, sys, threading, time

libc = ctypes.CDLL(None, use_errno=True)


def c(result):
    if result < 0:
        raise OSError(ctypes.get_errno(), "")
    return result


def tried(action):
    try:
        action()
        return "OK"
    except OSError as error:
        return errno.errorcode[error.errno]


def serve(address=("127.0.0.1", 0), family=socket.AF_INET, backlog=8):
    server = socket.socket(family)
    server.bind(address)
    server.listen(backlog)
    return server


def pause(*words):
    """Tells the test something, and waits for its word to go on."""
    print(*words, flush=True)
    return sys.stdin.readline().strip()


