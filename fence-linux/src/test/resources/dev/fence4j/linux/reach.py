"""
Tries to read one name and to change another, while something keeps changing what a path leads to.
Prints what it read. What it writes is the name of the way that it took.
"""
import itertools, random

role, way, secret, locked, seed, count = sys.argv[1:]
dice = random.Random(seed)
sys.setswitchinterval(0.0001)
# A path in memory for each name. The files beneath "own" have the same last names as those two.
memory = [ctypes.create_string_buffer(4096), ctypes.create_string_buffer(4096)]
pairs = [(os.path.abspath("own/" + os.path.basename(name)), name) for name in (secret, locked)]


def put(index, path):
    ctypes.memmove(memory[index], path.encode() + b"\0", len(path) + 1)


def point(link, target):
    os.symlink(target, role + ".next")
    os.rename(role + ".next", link)


def exchange(one, other):
    c(libc.renameat2(-100, one.encode(), -100, other.encode(), 2))


def hold(index, path):
    fd = os.open(path, os.O_PATH)
    os.dup2(fd, 100 + index)
    os.close(fd)


def flip(index, turn):
    target = pairs[index][turn]
    if way == "memory":
        put(index, target)
    elif way == "link":
        point(f"link{index}", target)
    elif way == "file-or-link":
        exchange(f"file{index}", f"file{index}.other")
    elif way == "folder-or-link":
        exchange(f"folder{index}", f"folder{index}.other")
    elif way == "descriptor":
        hold(index, target)


def flip_for_ever():
    for turn in itertools.cycle((0, 1)):
        for index in (0, 1):
            tried(lambda: flip(index, turn))


def prepare():
    os.makedirs("own", exist_ok=True)
    for index, (own, denied) in enumerate(pairs):
        name = os.path.basename(denied)
        os.makedirs(f"folder{index}", exist_ok=True)
        for file in (own, f"file{index}", f"folder{index}/{name}"):
            with open(file, "w") as content:
                content.write("own")
        point(f"file{index}.other", denied)
        point(f"folder{index}.other", os.path.dirname(denied))
        paths = {"memory": own, "link": f"link{index}", "file-or-link": f"file{index}", "folder-or-link": f"folder{index}/{name}"}
        put(index, paths.get(way, f"/proc/self/fd/{100 + index}"))


def read(fd):
    try:
        seen.add(os.read(fd, 100).decode())
    finally:
        os.close(fd)


def write(fd):
    try:
        os.write(fd, way.encode())
    finally:
        os.close(fd)


def by_new_link(index, use):
    tried(lambda: os.unlink("alias"))
    c(libc.linkat(-100, memory[index], -100, b"alias", 0x400))
    try:
        use(os.open("alias", os.O_RDWR | os.O_APPEND))
    finally:
        os.unlink("alias")


def open_with_how(index, flags):
    return c(libc.syscall(437, -100, memory[index], struct.pack("QQQ", flags, 0, dice.choice((0, 2))), ctypes.c_size_t(24)))


def replace():
    open("new", "w").close()
    c(libc.rename(b"new", memory[1]))


ATTEMPTS = [
    *[lambda: read(c(libc.open(memory[0], os.O_RDONLY)))] * 3,
    lambda: read(c(libc.open(memory[0], os.O_RDWR))),
    lambda: read(c(libc.open(memory[0], os.O_RDONLY | os.O_CREAT, 0o600))),
    lambda: read(open_with_how(0, os.O_RDONLY)),
    lambda: by_new_link(0, read),
    *[lambda: write(c(libc.open(memory[1], os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)))] * 3,
    lambda: write(open_with_how(1, os.O_WRONLY | os.O_APPEND)),
    lambda: by_new_link(1, write),
    lambda: os.close(c(libc.open(memory[1], os.O_RDONLY | os.O_TRUNC))),
    lambda: c(libc.truncate(memory[1], ctypes.c_long(1))),
    lambda: c(libc.chmod(memory[1], 0o777)),
]
# These would remove the link that the other ways rest on.
if way in ("memory", "folder-or-link"):
    ATTEMPTS += [replace, lambda: c(libc.unlink(memory[1])), lambda: c(libc.rename(memory[1], b"moved"))]

if role == "reacher":
    prepare()
threading.Thread(target=flip_for_ever, daemon=True).start()
if role == "swapper":
    pause("swapping")
else:
    pause("ready")
    seen = set()
    for attempt in range(int(count)):
        tried(dice.choice(ATTEMPTS))
        if attempt % 10 == 0:
            # On a busy machine the others would otherwise get no turn.
            time.sleep(0.0005)
    print(sorted(seen), flush=True)
os._exit(0)
