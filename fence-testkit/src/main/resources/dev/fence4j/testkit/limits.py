"""Programs that ask for more than a limit allows. Each is bounded, and writes `survived` if it got all."""
import mmap
import os
import sys
import time

MIB = 1 << 20


def survive(seconds):
    """Holds what it has for long enough that a watcher on a busy machine has looked."""
    time.sleep(float(seconds))
    open("survived", "w").close()


def take(mib):
    return [bytearray(b"x") * MIB for _ in range(int(mib))]


def in_children(count, work):
    """Each child holds what it took until this process ends. Returns how many were started."""
    stays, held = os.pipe()
    done, finished = os.pipe()
    started = 0
    try:
        while started < count:
            if os.fork() == 0:
                os.close(held)
                kept = work()
                os.close(finished)
                os.read(stays, 1)
                os._exit(0)
            started += 1
    except BlockingIOError:
        pass
    os.close(finished)
    os.read(done, 1)
    return started


def one(mib, seconds):
    kept = take(mib)
    survive(seconds)


def twenty(mib, seconds):
    in_children(20, lambda: take(int(mib) // 20))
    survive(seconds)


def fill(fd, mib):
    for _ in range(int(mib)):
        os.write(fd, bytes(MIB))


def files(mib, seconds):
    name = "/dev/shm/" + os.environ["SHM_NAME"]
    try:
        fill(os.open(name, os.O_WRONLY | os.O_CREAT), mib)
        survive(seconds)
    finally:
        os.unlink(name)


def memfd(mib, seconds):
    fill(os.memfd_create("held"), mib)
    survive(seconds)


def mapped(mib, seconds):
    shared = mmap.mmap(-1, int(mib) * MIB)
    for _ in range(int(mib)):
        shared.write(bytes(MIB))
    survive(seconds)


def inherited(mib, seconds):
    """Twenty children share their parent's pages."""
    kept = take(mib)
    in_children(20, lambda: None)
    survive(seconds)


def forks(count, seconds):
    started = in_children(int(count), lambda: None)
    print(started, flush=True)
    if started == int(count):
        survive(seconds)


def spin(seconds):
    start, used = time.monotonic(), time.process_time()
    while time.process_time() - used < float(seconds):
        pass
    return time.monotonic() - start


def busy(seconds):
    print(spin(seconds))


def short(count):
    """Runs that many processes in turn, each for a twentieth of a second of processor time."""
    for _ in range(int(count)):
        if os.fork() == 0:
            spin(0.05)
            os._exit(0)
        os.wait()
    survive(0)


def idle(mib):
    kept = take(mib)
    print("holding", flush=True)
    sys.stdin.read()


def segment(mib):
    """Holds a System V segment, which goes when this process does."""
    import ctypes

    c = ctypes.CDLL(None)
    c.shmat.restype = ctypes.c_void_p
    made = c.shmget(0, ctypes.c_size_t(int(mib) * MIB), 0o600)
    if made >= 0:
        at = c.shmat(made, None, 0)
        c.shmctl(made, 0, None)
        ctypes.memset(at, 1, int(mib) * MIB)
        idle(0)


globals()[sys.argv[1]](*sys.argv[2:])
