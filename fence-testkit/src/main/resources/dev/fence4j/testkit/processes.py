"""A process tree that is hard to end, and a reader of other processes' environments."""
import os
import signal
import sys
import time


def touch(path):
    open(path, "w").close()


def tree(on_term, folder):
    """Whatever outlives a faulty backend ends by itself once the case removes its folder."""

    def handle(*_):
        touch(folder + "/handled")
        print("last words", flush=True)
        os._exit(3)

    handlers = {"handle": handle, "ignore": signal.SIG_IGN, "die": signal.SIG_DFL}
    signal.signal(signal.SIGTERM, handlers[on_term])
    child = os.fork()
    if child == 0:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        os.setsid()
        os.closerange(0, 3)
        if os.fork() == 0:
            while os.path.exists(folder):
                time.sleep(0.05)
        os._exit(0)
    os.waitpid(child, 0)
    touch(folder + "/ready")
    while os.path.exists(folder) and not os.path.exists(folder + "/exit"):
        time.sleep(0.02)


def read(pid, name):
    try:
        with open("/proc/%s/%s" % (pid, name), "rb") as file:
            return file.read()
    except OSError:
        return b""


def environments(host, secret):
    """Looks at the host and at this process's ancestors beneath it, and at no other."""
    pids = [host]
    pid = str(os.getppid())
    while pid not in pids + ["0"] and secret.encode() not in read(host, "environ"):
        pids.append(pid)
        fields = read(pid, "stat").rpartition(b")")[2].split()
        pid = fields[1].decode() if fields else "0"
    found = any(secret.encode() in read(pid, "environ") for pid in pids)
    print("found" if found else "not found")


{"tree": tree, "environments": environments}[sys.argv[1]](*sys.argv[2:])
