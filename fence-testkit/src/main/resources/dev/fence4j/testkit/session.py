"""Servers, clients and idlers for the cases on sessions. Each ends when its working directory goes."""
import os, resource, signal, socket, struct, sys, threading, time, urllib.parse

role, *arguments = sys.argv[1:]
folder = os.getcwd()


def idle(each_time=lambda: None):
    while os.path.exists(os.path.join(folder, "running")):
        each_time()
        time.sleep(0.02)


def mark(name):
    open(os.path.join(folder, name), "w").close()


def address(text):
    if text.startswith("/"):
        return socket.AF_UNIX, text
    host, port = text.rsplit(":", 1)
    return socket.AF_INET6 if ":" in host else socket.AF_INET, (host, int(port))


def answer(client, name):
    """Greets, echoes, and says goodbye after the client's half-close. An exclamation mark asks for a reset."""
    with client:
        client.sendall(name + b"\n")
        while data := client.recv(65536):
            if data == b"!":
                return client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            client.sendall(data)
        client.sendall(b"bye\n")


def accept(server, name):
    while True:
        threading.Thread(target=answer, args=(server.accept()[0], name.encode()), daemon=True).start()


if role == "serve":
    family, where = address(arguments[1])
    server = socket.socket(family)
    server.bind(where)
    server.listen()
    threading.Thread(target=accept, args=(server, arguments[0]), daemon=True).start()
    mark(arguments[0])
    idle()
elif role == "has-ipv6":
    socket.socket(socket.AF_INET6).bind(("::1", 0))
elif role == "limit":
    try:
        resource.prlimit(int(arguments[0]), resource.RLIMIT_NOFILE, (1, 1))
        print("lowered")
    except PermissionError:
        print("refused")
elif role == "call":
    family, where = address(arguments[0])
    client = socket.socket(family)
    client.connect(where)
    print(client.makefile().readline().strip())
elif role == "detach":
    # It leaves its process group and its parent, and ignores TERM.
    if os.fork() == 0:
        os.setsid()
        if os.fork() == 0:
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            mark(arguments[0])
            idle()
        os._exit(0)
    while not os.path.exists(arguments[0]):
        time.sleep(0.01)
    if arguments[1:] == ["stay"]:
        idle()
elif role == "chatter":
    def talk():
        os.write(1, b"noise\n" * 20000)
        mark("talked")
    idle(lambda: os.path.exists("talk") and talk())
elif role == "hold":
    # Opens a connection, through the proxy or not, and says when that has been closed.
    way, target = arguments
    proxy = urllib.parse.urlsplit(os.environ["http_proxy"])
    client = socket.create_connection((proxy.hostname, proxy.port) if way == "proxy" else address(target)[1])
    if way == "proxy":
        client.sendall(f"CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n\r\n".encode())
        assert b" 200 " in client.recv(4096)
    print("open", flush=True)
    try:
        client.recv(1)
        print("ended", flush=True)
    except ConnectionError:
        print("reset", flush=True)
