package dev.fence4j.benchmarks.soak;

/** Runs one scenario, in the namespaces that {@code benchmarks/soak} made for it. */
public final class Soak {
  private Soak() {}

  public static void main(String[] args) throws Exception {
    // The scenarios fill /var/tmp, and count every process that they can see.
    if (args.length != 4 || ProcessHandle.current().parent().orElseThrow().pid() != 1) {
      System.err.println("Start the soak with benchmarks/soak.");
      System.exit(2);
    }
    Fixture fixture = new Fixture(args[1], Integer.parseInt(args[2]), Long.parseLong(args[3]));
    Table table = new Table();
    fixture.makeWorkspaces();
    switch (args[0]) {
      case "controls" -> new Controls(fixture, table).run();
      case "turn" -> new Load(fixture, table).inTurn();
      case "crowd" -> new Load(fixture, table).atOnce();
      case "idle" -> new Sessions(fixture, table).idle();
      case "commands" -> new Sessions(fixture, table).commands();
      case "together" -> new Together(fixture, table).run();
      case "stops" -> new Stops(fixture, table).run();
      case "interrupts" -> new Interrupts(fixture, table).run();
      case "kills" -> new Kills(fixture, table).run();
      case "output" -> new Floods(fixture, table).output();
      case "floods" -> new Floods(fixture, table).refusals();
      case "listeners" -> new Listeners(fixture, table).run();
      case "disk" -> new FullDisk(fixture, table).run();
      case "size" -> new Sizes(fixture, table).run();
      default -> throw new IllegalArgumentException("No scenario is named " + args[0]);
    }
    System.exit(table.hasBreach() ? 1 : 0);
  }
}
