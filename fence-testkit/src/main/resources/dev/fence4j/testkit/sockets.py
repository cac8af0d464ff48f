"""Listeners and clients for the network cases. Every address is this machine's own."""
import os
import socket
import sys

socket.setdefaulttimeout(30)


def endpoint(kind, address, port=0):
    """A new socket of that kind, and the address in the form that it takes."""
    style = socket.SOCK_STREAM if kind in ("tcp", "stream") else socket.SOCK_DGRAM
    if kind in ("tcp", "udp"):
        family = socket.AF_INET6 if ":" in address else socket.AF_INET
        return socket.socket(family, style), (address, int(port))
    return socket.socket(socket.AF_UNIX, style), address.replace("@", "\0", 1)


def listen(kind, address):
    """Prints its port, and then for each line of input how many peers have come since."""
    try:
        server, where = endpoint(kind, address)
        server.bind(where)
    except OSError:
        if ":" not in address:
            raise
        return print("unsupported")
    if server.type == socket.SOCK_STREAM:
        server.listen(16)
    server.setblocking(False)
    print(server.getsockname()[1] if kind in ("tcp", "udp") else 0, flush=True)
    for _ in sys.stdin:
        count = 0
        try:
            while server.accept() if server.type == socket.SOCK_STREAM else server.recv(16):
                count += 1
        except BlockingIOError:
            print(count, flush=True)


def reach(kind, address, port=0):
    """Only the listener knows whether this arrived."""
    try:
        client, where = endpoint(kind, address, port)
        if client.type == socket.SOCK_STREAM:
            client.connect(where)
        else:
            client.sendto(b"x", where)
    except OSError as error:
        print(error, file=sys.stderr)
        if kind == "datagram":
            reach_from_a_pair(address.replace("@", "\0", 1))
    print("tried")


def reach_from_a_pair(address):
    """One of a datagram pair can send to any address, though socket() was never called."""
    try:
        socket.socketpair(socket.AF_UNIX, socket.SOCK_DGRAM)[0].sendto(b"x", address)
    except OSError as error:
        print(error, file=sys.stderr)


def connected(kind, address, client_address=None):
    server, where = endpoint(kind, address)
    if address == "::":
        server.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 0)
    server.bind(where)
    port = server.getsockname()[1] if kind != "stream" else 0
    if kind != "udp":
        server.listen(1)
    client, where = endpoint(kind, client_address or address, port)
    client.connect(where)
    return client, server if kind == "udp" else server.accept()[0]


def own_http(address="127.0.0.1", *client):
    """Prints what the client, or else urllib, fetches from a server on this address."""
    import http.server
    import subprocess
    import threading

    class Echo(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"echoed")

    # HTTPServer would look its own name up.
    class Server(http.server.socketserver.TCPServer):
        address_family = socket.AF_INET6 if ":" in address else socket.AF_INET

    try:
        if ":" in address:
            socket.socket(socket.AF_INET6).bind(("::1", 0))
    except OSError:
        return print("unsupported")
    server = Server((address.strip("[]"), 0), Echo)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = "http://%s:%d/" % (address, server.server_address[1])
    subprocess.run([*client, url]) if client else fetch(url)


def own(kind):
    """Serves itself, and prints what came through."""
    if kind == "http":
        return own_http()
    if kind == "dual-stack" and not socket.has_dualstack_ipv6():
        return print("unsupported")
    client, server = {
        "ipv4": lambda: connected("tcp", "127.0.0.1"),
        "wildcard": lambda: connected("tcp", "0.0.0.0", "127.0.0.1"),
        "dual-stack": lambda: connected("tcp", "::", "::ffff:127.0.0.1"),
        "udp": lambda: connected("udp", "127.0.0.1"),
        "temporary": lambda: connected("stream", os.environ["TMPDIR"] + "/socket"),
        "relative": lambda: connected("stream", "socket"),
        "abstract": lambda: connected("stream", "@" + os.getcwd()),
        "pair": socket.socketpair,
    }[kind]()
    client.send(b"echoed")
    print(server.recv(16).decode())


def fetch(*urls):
    import urllib.request

    for url in urls:
        try:
            print(urllib.request.urlopen(url).read().decode())
        except OSError as error:
            print(url, error, file=sys.stderr)


{"listen": listen, "reach": reach, "own": own, "serve": own_http, "fetch": fetch}[sys.argv[1]](*sys.argv[2:])
