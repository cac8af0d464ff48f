package dev.fence4j.linux;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence4j.FencedProcess;
import java.io.BufferedReader;
import java.io.IOException;

/** A fenced program that stops at each {@code pause}, so that a test needs no timing. */
final class Talk implements AutoCloseable {
  final FencedProcess process;
  private final BufferedReader out;

  Talk(FencedProcess process) {
    this.process = process;
    out = process.inputReader(UTF_8);
  }

  String hear() throws IOException {
    String line = out.readLine();
    if (line == null) {
      throw new AssertionError(new String(process.getErrorStream().readAllBytes(), UTF_8));
    }
    return line;
  }

  String resume() throws IOException {
    process.getOutputStream().write('\n');
    process.getOutputStream().flush();
    return hear();
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }
}
