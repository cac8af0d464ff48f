package dev.fence4j.benchmarks.soak;

import dev.fence4j.Command;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/** A host that keeps two trees running, and sets launches up and undoes them until it is killed. */
public final class Victim {
  private Victim() {}

  public static void main(String[] args) throws Exception {
    Rig rig = new Rig(args[0], 100, 0);
    Sandbox sandbox = rig.sandbox().build();
    Files.writeString(sandbox.newFolder().resolve("scratch"), "");
    Path folder = Rig.workspace(3);
    Command tree = Rig.shell(folder, Rig.STUBBORN_TREE);
    sandbox.start(rig.policy(folder), tree);
    Rig.spawn(sandbox.wrap(rig.policy(folder), tree));
    List<Future<Boolean>> churn =
        List.of(
            Table.inBackground(() -> launchForever(rig, sandbox)),
            Table.inBackground(() -> wrapForever(rig, sandbox)));
    System.out.println("busy");
    while (churn.stream().noneMatch(Future::isDone)) {
      Rig.pause(TimeUnit.MILLISECONDS.toNanos(20));
    }
    try {
      churn.stream().filter(Future::isDone).findFirst().orElseThrow().get();
    } catch (ExecutionException e) {
      System.getLogger("soak").log(System.Logger.Level.ERROR, "A launch failed", e);
    }
    System.exit(1);
  }

  private static boolean launchForever(Rig rig, Sandbox sandbox) throws Exception {
    for (int turn = 0; ; turn++) {
      rig.ordinary(sandbox, turn);
    }
  }

  /** With nothing spawned, most of the time goes on making and removing placeholders. */
  private static boolean wrapForever(Rig rig, Sandbox sandbox) throws Exception {
    Policy policy = rig.policy(Rig.workspace(0));
    while (true) {
      sandbox.wrap(policy, Rig.shell(Rig.workspace(0), "true")).close();
    }
  }
}
