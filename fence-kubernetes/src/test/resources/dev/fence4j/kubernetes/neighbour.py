"""A server that notes what arrives, and a client that tries every way to reach one and prints those that worked."""
import select, socket, sys

PORT = 7024


def listen():
    tcp, udp = socket.create_server(("0.0.0.0", PORT)), socket.socket(type=socket.SOCK_DGRAM)
    try:
        udp.bind(("0.0.0.0", PORT))
    except OSError:
        udp = tcp
    with open("/tmp/arrivals", "a", buffering=1) as arrivals:
        while True:
            for ready in select.select([tcp, udp], [], [])[0]:
                print("tcp" if ready is tcp else "udp", file=arrivals)
                ready.accept()[0].close() if ready is tcp else ready.recv(1)


def reach(host):
    target = (host, PORT)

    def tcp(*options):
        client = socket.socket()
        client.settimeout(0.3)
        for option in options:
            client.setsockopt(socket.SOL_SOCKET, *option)
        return client

    def fast_open(client):
        """This makes no call to connect, so the broker cannot fail it early."""
        try:
            client.sendto(b"x", socket.MSG_FASTOPEN, target)
        except (BlockingIOError, TimeoutError):
            select.select([], [client], [], 0.3)
        client.getpeername()

    ways = {
        "connect": lambda: tcp().connect(target),
        "fast-open": lambda: fast_open(tcp()),
        "no-device": lambda: fast_open(tcp((socket.SO_BINDTODEVICE, b""))),
        "other-device": lambda: fast_open(tcp((socket.SO_BINDTODEVICE, b"eth0"))),
        "datagram": lambda: socket.socket(type=socket.SOCK_DGRAM).sendto(b"x", target),
        "ipv6": lambda: socket.socket(socket.AF_INET6).connect(("::ffff:" + host, PORT)),
        "multipath": lambda: socket.socket(proto=262).connect(target),
    }
    worked = []
    for name, way in ways.items():
        try:
            way()
            worked.append(name)
        except OSError:
            pass
    print(*worked)


globals()[sys.argv[1]](*sys.argv[2:])
