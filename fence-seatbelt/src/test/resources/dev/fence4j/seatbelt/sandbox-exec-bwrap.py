#!/usr/bin/python3 -IS
"""A stand-in that tests plumbing only. It mounts a profile's subpaths with bubblewrap: enough to
get through the trial, and no evidence of what Seatbelt does."""
import os
import re
import sys

rules = open(sys.argv[2]).read().split("\n\n")
mounts = {}
for head, option in (("(deny file-read*", "--tmpfs"), ("(allow file-write*", "--bind"),
                     ("Write denies inside grants", "--ro-bind")):
    for rule in (rule for rule in rules if head in rule):
        for hole, path in re.findall(r'(require-not )?\(subpath "(.*?)"\)', rule):
            mounts[path] = "--ro-bind" if hole else option
argv = ["/usr/bin/bwrap", "--ro-bind", "/", "/", "--dev", "/dev"]
for path, option in sorted(mounts.items()):
    if option != "--tmpfs" and os.path.exists(path):
        argv += [option, path, path]
    elif os.path.isdir(path):
        argv += [option, path]
if not any("(remote ip" in rule for rule in rules):
    argv.append("--unshare-net")
os.execv(argv[0], argv + sys.argv[sys.argv.index("--"):])
