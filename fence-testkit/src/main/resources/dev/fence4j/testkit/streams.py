"""A client whose stream the host ends in one way or another. Prints what it got, and how that ended."""
import os
import socket
import struct
import sys
import urllib.parse

socket.setdefaulttimeout(60)
way, port, act = sys.argv[1], int(sys.argv[2]), sys.argv[3]


def to_proxy(request):
    proxy = urllib.parse.urlsplit(os.environ["http_proxy"])
    client = socket.create_connection((proxy.hostname, proxy.port))
    client.sendall(request)
    return client


def past_head(client):
    head = b""
    while not head.endswith(b"\r\n\r\n"):
        head += client.recv(1) or sys.exit("no head after %r" % head)
    return client


def connect():
    if way == "loopback":
        return socket.create_connection(("localhost", port))
    if way == "CONNECT":
        return past_head(to_proxy(b"CONNECT allowed.test:%d HTTP/1.1\r\n\r\n" % port))
    if way == "HTTP/1.0":
        return past_head(to_proxy(b"GET http://allowed.test:%d/ HTTP/1.0\r\n\r\n" % port))
    client = to_proxy(b"\5\1\0" + b"\5\1\0\3\x0callowed.test" + struct.pack(">H", port))
    for _ in range(12):
        client.recv(1)
    return client


got = b""
try:
    client = connect()
    while len(got) < 4:
        got += client.recv(4 - len(got)) or sys.exit("ended after %r" % got)
    print("open", flush=True)
    if act != "read":
        client.sendall(b"sent")
    if act == "reset":
        client.recv(1)
        client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        client.close()
        sys.exit()
    if act == "half-close":
        client.shutdown(socket.SHUT_WR)
    for more in iter(lambda: client.recv(4096), b""):
        got += more
    print(got.decode() + ":end")
except ConnectionResetError:
    print(got.decode() + ":reset")
except ConnectionRefusedError:
    print(got.decode() + ":refused")
