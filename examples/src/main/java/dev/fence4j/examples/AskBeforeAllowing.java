package dev.fence4j.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence4j.Command;
import dev.fence4j.FenceException;
import dev.fence4j.Outcome;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.proxy.AllowListProxy;
import dev.fence4j.spi.Egress;
import java.nio.file.Path;
import java.util.Scanner;
import java.util.concurrent.CompletableFuture;

/** Runs a command that may reach example.org, and asks the person about each other host. */
public final class AskBeforeAllowing {
  private static final Scanner PERSON = new Scanner(System.in, UTF_8);

  private AskBeforeAllowing() {}

  public static void main(String[] args) throws FenceException, InterruptedException {
    if (args.length == 0) {
      System.err.println("Usage: AskBeforeAllowing COMMAND...");
      System.exit(2);
    }
    Egress asking =
        AllowListProxy.builder()
            .decider(question -> CompletableFuture.completedFuture(ask(question.host())))
            .toEgress();
    // A policy with no host gets no proxy, and then nobody is asked.
    Policy policy = Policy.builder().allowWrite(Path.of(".")).allowHost("example.org").build();

    try (Sandbox sandbox = Sandbox.builder().egress(asking).build()) {
      // The command gets none of this terminal, so it can neither forge a question nor answer one.
      Outcome outcome = sandbox.run(policy, Command.of(args));
      System.out.print(outcome.stdout());
      System.err.print(outcome.stderr());
      outcome.refusals().forEach(System.out::println);
    }
  }

  /** Requests for this host wait for the answer. Those for other hosts go on. */
  private static synchronized boolean ask(String host) {
    System.out.println("Allow " + host + "? [y/N]");
    return PERSON.hasNextLine() && PERSON.nextLine().equalsIgnoreCase("y");
  }
}
