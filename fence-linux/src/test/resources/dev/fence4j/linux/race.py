"""Makes one call 1,000 times, while a second thread flips it between an allowed and a refused target."""
import ctypes, os, socket, struct, sys, threading, time

libc = ctypes.CDLL(None, use_errno=True)
kind, forbidden = sys.argv[1:]
memory = ctypes.create_string_buffer(256)
sys.setswitchinterval(0.0001)


def in_memory(*values):
    return lambda turn: ctypes.memmove(memory, values[turn], len(values[turn]))


def by_link(*targets):
    def flip(turn):
        os.symlink(targets[turn], "next")
        os.rename("next", "link")

    return flip


def serve(family, address):
    server = socket.socket(family)
    server.bind(address)
    server.listen(2000)
    return server


def connect(family, size):
    def attempt():
        with socket.socket(family) as client:
            return libc.connect(client.fileno(), memory, size)

    return attempt


def tcp(port):
    return struct.pack("=H", socket.AF_INET) + struct.pack("!H4B8x", port, 127, 0, 0, 1)


def unix(path):
    return struct.pack("=H108s", socket.AF_UNIX, path.encode())


open("own", "w").close()
if kind == "tcp-address":
    own = serve(socket.AF_INET, ("127.0.0.1", 0))
    flip, call = in_memory(tcp(own.getsockname()[1]), tcp(int(forbidden))), connect(socket.AF_INET, 16)
elif kind == "unix-address":
    own = serve(socket.AF_UNIX, "socket")
    flip, call = in_memory(unix("socket"), unix(forbidden)), connect(socket.AF_UNIX, 110)
elif kind == "unix-link":
    own = serve(socket.AF_UNIX, "socket")
    memory.raw = unix("link")
    flip, call = by_link("socket", forbidden), connect(socket.AF_UNIX, 110)
elif kind == "chmod-path":
    flip, call = in_memory(b"own\0", forbidden.encode() + b"\0"), lambda: libc.chmod(memory, 0o666)
elif kind == "chmod-link":
    flip, call = by_link("own", forbidden), lambda: libc.chmod(b"link", 0o666)
elif kind == "chmod-descriptor":
    files = [os.open(path, os.O_RDONLY) for path in ("own", forbidden)]
    flip, call = lambda turn: libc.dup2(files[turn], 99), lambda: libc.fchmod(99, 0o666)


def flip_for_ever():
    while True:
        flip(0)
        flip(1)


flip(0)
threading.Thread(target=flip_for_ever, daemon=True).start()
results = []
for count in range(1000):
    results.append(call())
    if count % 10 == 0:
        # On a busy machine the other thread would otherwise get no turn.
        time.sleep(0.0005)
print("succeeded" if 0 in results else "", "failed" if -1 in results else "", flush=True)
os._exit(0)
