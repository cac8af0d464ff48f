package dev.fence4j.proxy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import dev.fence4j.shaded.guava.base.Splitter;
import java.io.File;
import java.io.IOException;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.net.Socket;
import java.net.URL;
import java.net.URLClassLoader;
import java.net.UnknownHostException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The proxy in a class loader of its own, as a plugin or a web application has it. */
class UnloadingTest {
  @RegisterExtension final Rig rig = new Rig();

  /** Uses the loop, a timer, the parser, and the threads of the decider and the resolver. */
  public static final class Plugin implements Callable<String> {
    @Override
    public String call() throws IOException {
      try (AllowListProxy proxy =
              AllowListProxy.builder()
                  .noUpstream()
                  .decider(question -> CompletableFuture.completedFuture(true))
                  .resolver(
                      name -> {
                        throw new UnknownHostException(name);
                      })
                  .start();
          Socket client = new Socket("127.0.0.1", proxy.port())) {
        client.getOutputStream().write("GET http://a.test/ HTTP/1.1\r\n\r\n".getBytes(ISO_8859_1));
        return new String(client.getInputStream().readNBytes(12), ISO_8859_1);
      }
    }
  }

  private static URLClassLoader loader(Predicate<String> entries) throws IOException {
    List<URL> classPath = new ArrayList<>();
    for (String entry :
        Splitter.on(File.pathSeparator).split(System.getProperty("java.class.path"))) {
      if (entries.test(entry)) {
        classPath.add(Path.of(entry).toUri().toURL());
      }
    }
    return new URLClassLoader(classPath.toArray(URL[]::new), ClassLoader.getPlatformClassLoader());
  }

  private static Object runPlugin(ClassLoader loader) throws Exception {
    Class<?> plugin = loader.loadClass(Plugin.class.getName());
    return ((Callable<?>) plugin.getConstructor().newInstance()).call();
  }

  private static Reference<ClassLoader> useAndDrop() throws Exception {
    try (URLClassLoader loader = loader(entry -> true)) {
      assertThat(runPlugin(loader)).isEqualTo("HTTP/1.1 502");
      return new WeakReference<>(loader);
    }
  }

  @Test
  void nothingKeepsTheLoaderOnceTheLastProxyIsClosed() throws Exception {
    List<Reference<ClassLoader>> loaders = List.of(useAndDrop(), useAndDrop());
    Rig.await(
        () -> {
          System.gc();
          return loaders.stream().allMatch(loader -> loader.refersTo(null));
        });
  }

  @Test
  void aProxyWorksAfterTheThreadHasEnded() throws Exception {
    CompletableFuture<Thread> first = new CompletableFuture<>();
    try (AllowListProxy proxy =
        rig.proxy().listener(event -> first.complete(Thread.currentThread())).start()) {
      rig.status(proxy, "a.test:1");
    }
    Rig.await(() -> !first.get().isAlive());
    assertThat(rig.status(rig.allowing(), "a.test:1")).isEqualTo(403);
  }

  @Test
  void withoutItsParserTheProxyDoesNotStart() throws Exception {
    try (URLClassLoader loader = loader(entry -> !entry.matches(".*shaded.netty.*"))) {
      assertThatIOException()
          .isThrownBy(() -> runPlugin(loader))
          .withMessageContaining("fence-shaded-netty");
    }
  }
}
