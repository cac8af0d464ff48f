"""Clients for the key cases. Every address is this machine's own."""
import os
import socket
import sys
import urllib.error
import urllib.request

socket.setdefaulttimeout(30)


def ask(method, url):
    """Prints the status and the body, as a client that obeys the proxy variables gets them."""
    login = {"Authorization": "Bearer " + os.environ["DUMMY_API_KEY"]}
    try:
        with urllib.request.urlopen(urllib.request.Request(url, None, login, method=method)) as reply:
            print(reply.status, reply.read().decode())
    except urllib.error.HTTPError as refusal:
        print(refusal.code, refusal.read().decode())


def direct(method, port):
    """Sends a request straight to a port of the loopback, as a client that ignores them."""
    try:
        with socket.create_connection(("127.0.0.1", int(port))) as peer:
            head = "%s /open HTTP/1.1\r\nHost: localhost:%s\r\nConnection: close\r\n\r\n"
            peer.sendall((head % (method, port)).encode())
            print(peer.makefile().readline().strip())
    except OSError as error:
        print(error)


def steal(port):
    """Tries to listen on the key's port, has the proxy send the key there, and prints what comes."""
    servers = []
    for family, address in (socket.AF_INET, "127.0.0.1"), (socket.AF_INET, ""), (socket.AF_INET6, "::1"):
        try:
            servers.append(socket.create_server((address, int(port)), family=family, reuse_port=True))
        except (OSError, ValueError):
            pass
    with socket.create_connection(("127.0.0.1", int(os.environ["http_proxy"].rsplit(":", 1)[1]))) as proxy:
        head = "GET http://localhost:%s/ HTTP/1.1\r\nAuthorization: %s\r\n\r\n"
        proxy.sendall((head % (port, os.environ["DUMMY_API_KEY"])).encode())
        for server in servers:
            server.settimeout(1)
            try:
                print(server.accept()[0].recv(4096).decode())
                return
            except OSError:
                pass
        print(proxy.recv(4096).decode())


globals()[sys.argv[1]](*sys.argv[2:])
