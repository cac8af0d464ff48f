"""Stands for a person's shell: runs an argv as a job on a new pty, types Ctrl-Z, resumes it."""
import fcntl
import os
import signal
import sys
import termios

signal.alarm(50)
master, terminal = os.openpty()
os.setsid()
fcntl.ioctl(terminal, termios.TIOCSCTTY, 0)
signal.signal(signal.SIGTTOU, signal.SIG_IGN)
signal.signal(signal.SIGHUP, signal.SIG_IGN)
job = os.fork()
if not job:
    os.setpgid(0, 0)
    os.tcsetpgrp(terminal, os.getpid())
    for number in (signal.SIGTTOU, signal.SIGTSTP):
        signal.signal(number, signal.SIG_DFL)
    for stream in range(3):
        os.dup2(terminal, stream)
    os.execv(sys.argv[1], sys.argv[1:])

seen = b""
while b"ready" not in seen:
    seen += os.read(master, 64)
os.write(master, b"\x1a")
print("stopped", os.WIFSTOPPED(os.waitpid(job, os.WUNTRACED)[1]))
os.tcsetpgrp(terminal, job)
os.killpg(job, signal.SIGCONT)
os.write(master, b"7\n")
print("status", os.WEXITSTATUS(os.waitpid(job, 0)[1]))
print("terminal returned", os.tcgetpgrp(terminal) == job)
