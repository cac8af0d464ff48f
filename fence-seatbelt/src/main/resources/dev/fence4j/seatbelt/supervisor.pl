# Runs outside the fence, between the spawner and sandbox-exec, and enforces nothing. It gives the
# command a process group of its own, and speaks the protocol of Wrapping.Builder.controlSocket.
# It is Perl because macOS ships no other program that can do both.
#
# usage: supervisor.pl SOCKET terminal|session PROGRAM ARGUMENT...
#
# PROGRAM gets a pipe as descriptor 2 and the real standard error as 3. Once inside the fence it
# writes a zero byte to the pipe. Anything before that is an error from sandbox-exec.
use strict;
use POSIX ();
use Socket qw(AF_UNIX SOCK_STREAM pack_sockaddr_un);

my ($address, $mode, @command) = @ARGV;
my @relayed = qw(HUP INT QUIT TERM USR1 USR2 WINCH);
my ($control, $terminal, $group);

sub fail {
    my $message = "fence: $_[0]: $!\n";
    syswrite(STDERR, $message) unless syswrite($control, $message);
    POSIX::_exit(125);
}

sub pass_terminal {
    my ($from, $to) = @_;
    return unless $terminal && POSIX::tcgetpgrp(fileno $terminal) == $from;
    local $SIG{TTOU} = 'IGNORE';
    POSIX::tcsetpgrp(fileno $terminal, $to);
}

# A member of the group that kills it when the supervisor ends, however it ends. While it lives,
# the group's id cannot be reused by others. It is a grandchild, so the command never waits for it.
sub leave_guard {
    my ($lifeline, $report) = @_;
    my $middle = fork // fail('fork');
    if ($middle) {
        waitpid($middle, 0);
        POSIX::_exit(125) if $?;
        return;
    }
    $SIG{$_} = 'IGNORE' for @relayed, qw(ALRM PIPE TSTP TTIN TTOU);
    POSIX::_exit(0) if fork // fail('fork');
    POSIX::close($_) for 0, 1, 2, fileno $report;
    1 until defined sysread($lifeline, my $nothing, 1);
    kill KILL => 0;
    POSIX::_exit(125);
}

sub become_command {
    my ($lifeline, $report) = @_;
    if ($mode eq 'terminal') {
        my $spawners = getpgrp;
        POSIX::setpgid(0, 0) or fail('setpgid');
        pass_terminal($spawners, $$);
    } else {
        POSIX::setsid() > 0 or fail('setsid');
    }
    leave_guard($lifeline, $report);
    # This overwrites a descriptor of the supervisor's, which exec would close anyway.
    POSIX::dup2(2, 3) && POSIX::dup2(fileno $report, 2) or fail('dup2');
    { no warnings; exec { $command[0] } @command; }
    syswrite(STDERR, "fence: cannot run $command[0]: $!\n");
    POSIX::_exit(125);
}

# The command was suspended. The user's shell waits for this job, so the supervisor stops too.
sub suspend {
    my $own = getpgrp;
    pass_terminal($group, $own);
    kill TSTP => 0;
    pass_terminal($own, $group);
    kill CONT => -$group;
}

%ENV = ();
# Seatbelt checks a file when it is opened, so a descriptor of the spawner's would be a way out.
opendir(my $open, '/dev/fd') or die "fence: /dev/fd: $!\n";
my @inherited = grep { /^\d+$/ && $_ > 2 } readdir $open;
closedir $open;
POSIX::close($_) for @inherited;

socket($control, AF_UNIX, SOCK_STREAM, 0) && connect($control, pack_sockaddr_un($address))
    or do { print STDERR "fence: the launch is closed, or was spawned before: $!\n"; exit 125 };
chdir '/' or fail('chdir');
open($terminal, '+<', '/dev/tty') or undef $terminal if $mode eq 'terminal';
pipe(my $lifeline, my $alive) && pipe(my $reports, my $report) && pipe(my $woken, my $wake)
    or fail('pipe');

$group = fork // fail('fork');
if (!$group) {
    close $alive;
    become_command($lifeline, $report);
}
close $lifeline;
close $report;
$SIG{PIPE} = 'IGNORE';
$SIG{$_} = sub { kill $_[0] => $group } for @relayed;
$SIG{CHLD} = sub { syswrite($wake, '.') };
# Otherwise the command could not signal the end of its output by closing a stream.
POSIX::close($_) for 0, 1;

my ($started, $complaint, $status) = (0, '');

sub read_report {
    my $count = sysread($reports, my $text, 512) // return;
    $complaint .= $text;
    $started = index($text, "\0") >= 0;
    syswrite($control, "\0") if $started;
    undef $reports if $started || !$count;
}

sub obey {
    my $count = sysread($control, my $signals, 64);
    return if !defined $count && $! == POSIX::EINTR();
    kill $_ => $group for unpack 'C*', $signals;
    return 1 if $count;
    kill KILL => $group, -$group;
    return 0;
}

my $listening = 1;
until (defined $status) {
    if (waitpid($group, POSIX::WNOHANG() | POSIX::WUNTRACED()) == $group) {
        my $change = ${^CHILD_ERROR_NATIVE};
        if (!POSIX::WIFSTOPPED($change)) {
            $status = POSIX::WIFEXITED($change)
                ? POSIX::WEXITSTATUS($change) : 128 + POSIX::WTERMSIG($change);
        } elsif ($terminal && POSIX::WSTOPSIG($change) != POSIX::SIGSTOP()) {
            suspend();
        }
        next;
    }
    my $ready = '';
    vec($ready, fileno $_, 1) = 1 for grep { $_ } $woken, $reports, $listening && $control;
    # Perl defers handlers, so a signal that comes just before the call does not end it.
    next if select($ready, undef, undef, 0.25) <= 0;
    sysread($woken, my $wakes, 512) if vec($ready, fileno $woken, 1);
    read_report() if $reports && vec($ready, fileno $reports, 1);
    $listening = obey() // 1 if vec($ready, fileno $control, 1);
}

$SIG{$_} = 'IGNORE' for @relayed;
pass_terminal($group, getpgrp);
kill KILL => -$group;
read_report() while $reports;
if (!$started) {
    # Also on standard error, which is all that another spawner sees.
    syswrite(STDERR, $complaint);
    syswrite($control, "$complaint(status $status)");
}
POSIX::_exit($started || $status > 128 ? $status : 125);
