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
    Rig rig = new Rig(args[1], Integer.parseInt(args[2]), Long.parseLong(args[3]));
    Table table = new Table();
    rig.layOut();
    switch (args[0]) {
      case "controls" -> new Controls(rig, table).run();
      case "turn" -> new Load(rig, table).inTurn();
      case "crowd" -> new Load(rig, table).atOnce();
      case "stops" -> new Stops(rig, table).run();
      case "interrupts" -> new Interrupts(rig, table).run();
      case "kills" -> new Kills(rig, table).run();
      case "output" -> new Floods(rig, table).output();
      case "floods" -> new Floods(rig, table).refusals();
      case "listeners" -> new Listeners(rig, table).run();
      case "disk" -> new FullDisk(rig, table).run();
      case "size" -> new Sizes(rig, table).run();
      default -> throw new IllegalArgumentException("No scenario is named " + args[0]);
    }
    System.exit(table.hasBreach() ? 1 : 0);
  }
}
