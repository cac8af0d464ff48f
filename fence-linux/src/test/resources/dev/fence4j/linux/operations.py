"""
Makes random file calls in a folder, and prints each with its result. Each round starts with an empty
folder, and ends by printing the tree. With no rounds, it only prints the tree that is there.
"""
import random, re, stat

root, (seed, rounds, landlock_abi) = sys.argv[1], map(int, sys.argv[2:])
CALLS, NAMES, HERE, CLOSED, FIRST_SLOT, SLOTS = 120, "abcd", -100, 99, 100, 4
NO_FOLLOW, FOLLOW, EMPTY_PATH = 0x100, 0x400, 0x1000
OPENAT2, NO_OTHER_MOUNT = 437, 1

# A fenced root has no capabilities, so neither may the one that it is compared with.
c(libc.capset(struct.pack("II", 0x20080522, 0), bytes(24)))


def one(*values):
    return dice.choice(values)


def some(chance, *flags):
    return sum(flag for flag in flags if dice.random() < chance)


def slot():
    return FIRST_SLOT + dice.randrange(SLOTS)


def mode():
    # The broker finds a file's other names by listing folders, and refuses a change if it cannot.
    return (0o500 if makes_links else 0) | one(0o777, 0o777, 0o755, 0o700, 0o666, 0o644, 0o500, 0o300, 0o444, 0, 0o1777, 0o2775, 0o4755, 0o170777)


def names():
    parts = [one(*NAMES) if dice.random() < 0.88 else one(".", "..") for _ in range(one(1, 1, 1, 1, 2, 2, 3))]
    return one("/", "/", "/", "//").join(parts) + one(*[""] * 9, "/")


def link():
    return one("/proc/self/fd/", "/dev/fd/", "/proc/thread-self/fd/") + str(slot())


def path(followed=False):
    """Only a call that follows it gets a bare link in /proc, because the link itself is outside the grant."""
    others = "ROOT/" + names(), "ROOT/" + names(), link() + "/" + names(), "/proc/self/cwd/" + names(), ""
    return one(*[names()] * 16, *others, *[link()] * 3 * followed)


class NotMade(Exception):
    pass


def confine(base, text):
    """Raises if the path would lead above the root, where a call could do harm."""
    global ends_in_slash
    held, links, ends_in_slash = [], 0, text.endswith("/")
    start = re.match(re.escape(root) + r"|/proc/self/cwd|/.*/fd/\d+|", text)[0]
    rest = text[len(start):].split("/")
    try:
        if start:
            held.append(base := os.open(start, os.O_PATH))
        while rest:
            name = rest.pop(0)
            if name == ".." and os.path.samestat(os.stat(".", dir_fd=base), root_status):
                raise NotMade
            elif name:
                held.append(found := os.open(name, os.O_PATH | os.O_NOFOLLOW, dir_fd=base))
                if not stat.S_ISLNK(os.fstat(found).st_mode):
                    base = found
                elif (links := links + 1) > 40:
                    return
                else:
                    target = os.readlink(name, dir_fd=base)
                    ends_in_slash |= target.endswith("/") and not rest
                    if target.startswith(root):
                        held.append(base := os.open(root, os.O_PATH))
                    rest = target.removeprefix(root).split("/") + rest
    except OSError:
        pass
    finally:
        for fd in held:
            os.close(fd)


def real(text):
    return text.replace("ROOT", root)


class Path(str):
    pass


def at(followed=False):
    if dice.random() < 0.01:
        return HERE, Path("n" * 256)
    return one(*[HERE] * 24, slot(), slot(), slot(), CLOSED), Path(path(followed))


def call(name, *arguments):
    """Calls the C library. A Path is relative to the argument before it, if that is a descriptor."""
    said.append(f"{name}{tuple(oct(a) if type(a) is int and a > 200 else a for a in arguments)}".replace("n" * 256, "LONG"))
    for before, argument in zip((None, *arguments), arguments):
        if type(argument) is Path:
            confine(before if type(before) is int else HERE, real(argument))
    values = [real(a).encode() if isinstance(a, str) else ctypes.c_long(a) if type(a) is int else a for a in arguments]
    return c(getattr(libc, name)(*values))


def describe(status):
    size = status.st_size if stat.S_ISREG(status.st_mode) else ""
    old = status.st_mtime_ns if status.st_mtime < 1e6 else ""
    return f"{stat.filemode(status.st_mode)} links={status.st_nlink} {status.st_uid}:{status.st_gid} size={size} time={old}"


def open_flags():
    flags = (one(os.O_RDONLY, os.O_RDONLY, os.O_WRONLY, os.O_WRONLY, os.O_RDWR, os.O_RDWR, 3) | some(0.5, os.O_CREAT)
            | some(0.15, os.O_EXCL, os.O_TRUNC, os.O_APPEND, os.O_NOFOLLOW, os.O_CLOEXEC)
            | some(0.05, os.O_DIRECTORY, os.O_PATH, os.O_NOATIME, os.O_SYNC, os.O_NOCTTY) | os.O_NONBLOCK)
    # Kernels disagree about these two together.
    return flags & ~os.O_DIRECTORY if flags & os.O_CREAT else flags


def keep(number, fd):
    # Whether a file was opened with O_NOFOLLOW means nothing once it is open.
    flags = fcntl.fcntl(fd, fcntl.F_GETFL) & ~os.O_NOFOLLOW
    result = f"fd={fd} flags={flags:o} inherited={os.get_inheritable(fd)} {describe(os.fstat(fd))}"
    os.dup2(fd, number)
    os.close(fd)
    return result


def open_by(flags, *arguments):
    try:
        return keep(slot(), call(*arguments))
    except OSError as error:
        # Such a call is wrong in two ways, and the broker may name the other.
        if flags & os.O_CREAT and (ends_in_slash or re.search(r"/fd/\d+'", said[-1])):
            return "failed"
        raise


def open_plainly():
    flags = open_flags()
    return open_by(flags, "openat", *at(not flags & os.O_NOFOLLOW), flags, mode())


def open_with_how():
    # It is missing where Landlock does not cover truncation, and with O_PATH while the broker opens every read.
    if landlock_abi < 3:
        raise NotMade
    flags, resolve = open_flags() & ~os.O_PATH, some(0.25, NO_OTHER_MOUNT, 2, 4) | one(0, 0, 8)
    place = at(not flags & os.O_NOFOLLOW)
    # Under bubblewrap a grant is a mount.
    if place[1].startswith("ROOT"):
        resolve &= ~NO_OTHER_MOUNT
    # With these flags the kernel finds the file, and to the broker /proc/self is the launcher.
    if place[1].startswith("/"):
        resolve = 0
    how = struct.pack("QQQ", flags, mode() & 0o7777 if flags & os.O_CREAT else 0, resolve)
    said.append(f"flags={flags:o} resolve={resolve}")
    return open_by(flags, "syscall", OPENAT2, *place, how, len(how))


def link_at(base, name, flags):
    if not makes_links:
        raise NotMade
    # Landlock refuses to link the grant itself before the kernel refuses to link any folder.
    if tried(lambda: os.stat(real(name), dir_fd=base)) == "OK" and os.path.samestat(os.stat(real(name), dir_fd=base), root_status):
        raise NotMade
    return call("linkat", base, name, *at(), flags)


def bind():
    with socket.socket(socket.AF_UNIX, one(socket.SOCK_STREAM, socket.SOCK_SEQPACKET)) as server:
        name = path() or "a"
        said.append(f"bind {name}")
        confine(HERE, real(name))
        server.bind(real(name))


def times():
    return one(None, struct.pack("4q", 5, 6, 7, 8), struct.pack("4q", 5, (1 << 30) - 2, 9, 10), struct.pack("4q", 1, -1, 1, 1))


def owner():
    # The broker tells root that it has given its file to another owner.
    return one(-1, os.getuid(), os.getuid(), 12345 if os.getuid() else 0), one(-1, os.getgid())


def attribute():
    return one("user.a", "user.a", "user.b", "trusted.a", "other")


def lock():
    return call("fcntl", slot(), fcntl.F_OFD_SETLK, struct.pack("hhqqq", one(fcntl.F_RDLCK, fcntl.F_WRLCK, fcntl.F_UNLCK), 0, 0, 0, 0))


def read():
    said.append(f"read {(fd := slot())}")
    return os.pread(fd, 50, 0)


OPERATIONS = [
    (10, open_plainly),
    (2, lambda: keep(slot(), call("openat", *at(), one(os.O_DIRECTORY, os.O_PATH, os.O_PATH | os.O_NOFOLLOW)))),
    (2, lambda: keep(slot(), call("openat", *one(at(), (HERE, Path("."))), os.O_TMPFILE | one(os.O_WRONLY, os.O_RDWR) | some(0.2, os.O_EXCL), mode()))),
    (3, open_with_how),
    (1, lambda: call("umask", one(0, 0o22, 0o22, 0o77, 0o27, 0o222))),
    (6, lambda: call("mkdirat", *at(), mode())),
    (1, lambda: call("mkdir", Path(path()), mode())),
    (1, lambda: call("rmdir", Path(path()))),
    (1, lambda: call("unlink", Path(path()))),
    (4, lambda: call("unlinkat", *at(), one(0, 0, 0, 0x200, 0x200, 1))),
    (2, lambda: call("rename", Path(path()), Path(path()))),
    (5, lambda: call("renameat2", *at(), *at(), one(0, 0, 0, 0, 1, 2, 2, 3))),
    (4, lambda: link_at(*at(), one(0, 0, 0, FOLLOW, FOLLOW, 1))),
    (2, lambda: link_at(HERE, Path(link()), FOLLOW)),
    (4, lambda: call("symlinkat", one(names(), names(), names(), "ROOT/" + names(), ""), *at())),
    (2, lambda: call("mknodat", *at(), one(stat.S_IFIFO, stat.S_IFIFO, stat.S_IFREG, 0, stat.S_IFSOCK, stat.S_IFDIR) | mode() & 0o7777, 0)),
    (1, bind),
    (2, lambda: call("truncate", Path(path(True)), one(0, 3, 5000, -1))),
    (1, lambda: call("ftruncate", slot(), one(0, 3, 5000))),
    (2, lambda: call("pwrite", slot(), one(b"one", b"two"), 3, one(0, 2))),
    (1, read),
    (2, lambda: call("fchmodat", *at(True), mode(), 0)),
    (1, lambda: call("fchmod", slot(), mode())),
    (1, lambda: call("fchownat", *at(), *owner(), one(0, 0, NO_FOLLOW, EMPTY_PATH, 1))),
    (1, lambda: call("fchown", slot(), *owner())),
    (2, lambda: call("utimensat", *at(), times(), one(0, 0, NO_FOLLOW, EMPTY_PATH, 1))),
    (1, lambda: call("futimens", slot(), times())),
    (2, lambda: call(one("setxattr", "lsetxattr"), Path(path()), attribute(), b"value", one(0, 5), one(0, 0, 1, 2))),
    (1, lambda: call("fsetxattr", slot(), attribute(), b"other", 5, 0)),
    (1, lambda: call(one("removexattr", "lremovexattr"), Path(path()), attribute())),
    (1, lambda: call("flock", slot(), one(fcntl.LOCK_SH, fcntl.LOCK_EX, fcntl.LOCK_UN) | fcntl.LOCK_NB)),
    (1, lock),
    (1, lambda: call("close", slot())),
    (1, lambda: call("chdir", Path(one(path(), "ROOT")))),
]


def walk(folder, remove):
    """Prints the tree. It opens each folder and file to its owner, to be able to."""
    os.chmod(folder, 0o700)
    for name in sorted(set(os.listdir(folder)) & set(NAMES)):
        file = f"{folder}/{name}"
        status = os.lstat(file)
        facts = [file, describe(status)]
        if stat.S_ISLNK(status.st_mode):
            facts.append(os.readlink(file))
        elif stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode):
            os.chmod(file, 0o700)
            facts += [(key, os.getxattr(file, key)) for key in sorted(os.listxattr(file)) if key.startswith("user.")]
        if stat.S_ISREG(status.st_mode):
            with open(file, "rb") as content:
                facts.append(content.read().rstrip(b"\0"))
        print("tree", " ".join(map(str, facts)).replace(root, "ROOT"))
        if stat.S_ISDIR(status.st_mode):
            walk(file, remove)
        if remove:
            (os.rmdir if stat.S_ISDIR(status.st_mode) else os.unlink)(file)


def play(number):
    global dice, said, makes_links
    makes_links = number % 2 == 0
    print("round", number)
    os.chdir(root)
    os.umask(0o22)
    for step in range(CALLS):
        dice, said = random.Random(f"{seed} {number} {step}"), []
        try:
            result = dice.choices([operation for _, operation in OPERATIONS], [weight for weight, _ in OPERATIONS])[0]()
        except OSError as error:
            result = errno.errorcode[error.errno]
        except NotMade:
            result = "not made"
        print(*said, "=", result)
        # A root that is closed to its owner would make the rest of the round fail alike.
        if os.stat(root).st_mode & 0o7777 != 0o700:
            os.chmod(root, 0o700)
    os.closerange(FIRST_SLOT, FIRST_SLOT + SLOTS)


os.makedirs(root, exist_ok=True)
os.chmod(root, 0o700)
root_status = os.stat(root)
for number in range(rounds):
    play(number)
    os.utime(root)
    for key in ("user.a", "user.b"):
        tried(lambda: os.removexattr(root, key))
    if number < rounds - 1:
        walk(root, remove=True)
if rounds == 0:
    walk(root, remove=False)
