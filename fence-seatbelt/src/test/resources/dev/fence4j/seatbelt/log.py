#!/usr/bin/python3 -IS
"""A stand-in for log that tests plumbing only. Like the real one it misses what came before it
started, and delivers late. It leaves the filtering to its caller, who must not rely on it."""
import os
import re
import sys
import time

here = os.path.dirname(sys.argv[0])


def read(name):
    with open(os.path.join(here, name)) as file:
        return file.read()


with open(os.path.join(here, "arguments"), "w") as file:
    file.write("\n".join(sys.argv[1:]))
if os.path.exists(os.path.join(here, "not-admin")):
    sys.exit("log: Must be admin to run '%s' command" % sys.argv[1])
print("Filtering the log data using ...", flush=True)
if sys.argv[1] == "show":
    print(read("messages"))
    sys.exit()

spool = open(os.path.join(here, "spool"), "a+")
while not os.path.exists(os.path.join(here, "crash")):
    line = spool.readline()
    time.sleep(0.03)
    if line:
        name, profile = line.rstrip("\n").split(" ", 1)
        tag = re.search(r'\(with message "(.*?)"\)', read(profile)).group(1)
        print(read(name).replace("TAG", tag), flush=True)
