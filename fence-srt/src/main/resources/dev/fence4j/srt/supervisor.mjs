// On macOS, where Fence has no launcher: runs srt in this process, and serves the control socket.
// By itself, srt exits with 0 for a command that TERM ended, and with 1 when it cannot start.
//
// Usage: node supervisor.mjs CONTROL MARK SRT ARGUMENT...
// The shell in the sandbox creates the file MARK just before it runs the command.
import childProcess from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { connect } from 'node:net';
import { constants } from 'node:os';
import { pathToFileURL } from 'node:url';
import { format } from 'node:util';

const NOT_STARTED = 125;
const KILLED = 128 + constants.signals.SIGKILL;
const PASSED_ON = ['SIGHUP', 'SIGINT', 'SIGQUIT', 'SIGTERM', 'SIGWINCH'];

const [socket, mark, srt] = process.argv.splice(2, 3);
const control = connect(socket);
let command;
let started = false;

function end(status) {
  try {
    if (command?.pid) process.kill(-command.pid, 'SIGKILL');
  } catch {
    // Its group has gone already.
  }
  process.exit(status);
}

function noticeStart() {
  if (started || !existsSync(mark)) return;
  if (!command) {
    console.error('This srt starts its command in a way that Fence cannot follow.');
    end(NOT_STARTED);
  }
  started = true;
  control.write('\0');
}

function pass(signal) {
  if (command) command.kill(signal);
  else if (signal !== 'SIGWINCH') end(128 + (constants.signals[signal] ?? signal));
}

function follow(child) {
  command = child;
  // srt adds its listeners next. They would close its proxy while a TERM handler still needs it.
  setImmediate(() => {
    for (const signal of PASSED_ON) process.removeAllListeners(signal).on(signal, () => pass(signal));
  });
  return child.on('exit', (code, signal) => {
    noticeStart();
    if (!started) console.error(`The sandbox ended with ${signal ?? code} before the command started.`);
    end(!started ? NOT_STARTED : (code ?? 128 + constants.signals[signal]));
  });
}

try {
  await once(control, 'connect');
} catch {
  console.error(`fence: the launch is closed or was already spawned; cannot reach ${socket}`);
  end(NOT_STARTED);
}
control.on('data', signals => signals.forEach(pass));
control.on('end', () => end(KILLED)).on('error', () => end(KILLED));

const print = console.error;
console.error = (...parts) => {
  if (started) return;
  control.write(format(...parts).replaceAll('\0', '') + '\n');
  print(...parts);
};
process.on('uncaughtException', error => {
  console.error(`Error: ${error.message}`);
  end(started ? KILLED : NOT_STARTED);
});
process.on('exit', () => {
  if (!started) process.exitCode = NOT_STARTED;
});

// The command is the only thing that srt spawns with a shell. Its own session keeps it off the
// spawner's terminal, and gives it a group to kill.
const spawn = childProcess.spawn;
childProcess.spawn = (file, options, ...rest) =>
  options?.shell ? follow(spawn(file, { ...options, detached: true })) : spawn(file, options, ...rest);
syncBuiltinESMExports();

const watching = setInterval(() => (started ? clearInterval(watching) : noticeStart()), 5);
process.once('beforeExit', () => end(NOT_STARTED));
watching.unref();
control.unref();
process.argv[1] = srt;
await import(pathToFileURL(srt));
