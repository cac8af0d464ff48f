package dev.fence4j.project;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.Command;
import dev.fence4j.Outcome;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.config.RunRecord;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.Test;

/** A host that loads Fence as a plug-in, and drops it again, keeps nothing of it. */
class ClassLoaderTest {
  /** Watched launches with a host list, which load JNA and the proxy, and a record for Jackson. */
  public static final class PlugIn implements Callable<Integer> {
    @Override
    public Integer call() throws Exception {
      Policy policy = Policy.builder().allowHost("example.org").build();
      // Checking landlock binds JNA from the host's own thread.
      try (Sandbox landlock = Sandbox.builder().backend("landlock").build()) {
        landlock.check();
      }
      try (Sandbox sandbox = Sandbox.builder().listener(event -> {}).build()) {
        Outcome outcome = sandbox.run(policy, Command.of("true"));
        return RunRecord.of(outcome).toJson().contains("example.org") ? outcome.exitCode() : -1;
      }
    }
  }

  static final class Host {
    private Host() {}

    public static void main(String[] rounds) throws Exception {
      Set<Thread> before = Thread.getAllStackTraces().keySet();
      List<WeakReference<ClassLoader>> loaders = new ArrayList<>();
      for (int round = 0; round < Integer.parseInt(rounds[0]); round++) {
        loaders.add(launchInNewLoader());
      }
      List<Thread> threads = List.of();
      // The JDK's idle process reapers end after a minute, and JNA's thread after half of one.
      for (int second = 0; second < 150 && !(loaders.isEmpty() && threads.isEmpty()); second++) {
        Thread.sleep(1_000);
        System.gc();
        loaders.removeIf(loader -> loader.refersTo(null));
        threads = new ArrayList<>(Thread.getAllStackTraces().keySet());
        threads.removeIf(t -> before.contains(t) || t.getName().startsWith("process reaper"));
      }
      System.out.println(loaders.size() + " loaders and the threads " + threads);
    }

    private static WeakReference<ClassLoader> launchInNewLoader() throws Exception {
      List<URL> jars = new ArrayList<>();
      for (String entry : System.getProperty("java.class.path").split(":", -1)) {
        jars.add(Path.of(entry).toUri().toURL());
      }
      Thread self = Thread.currentThread();
      ClassLoader own = self.getContextClassLoader();
      try (URLClassLoader loader =
          new URLClassLoader(jars.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
        self.setContextClassLoader(loader);
        Object plugIn = loader.loadClass(PlugIn.class.getName()).getConstructor().newInstance();
        System.out.print(((Callable<?>) plugIn).call() + " ");
        return new WeakReference<>(loader);
      } finally {
        self.setContextClassLoader(own);
      }
    }
  }

  @Test
  void noLoaderAndNoThreadRemains() throws Exception {
    int rounds = Integer.getInteger("fence.loaders", 5);
    assertThat(NewJvm.run(List.of(Host.class.getName(), "" + rounds)))
        .endsWith("0 ".repeat(rounds) + "0 loaders and the threads []\n");
  }
}
