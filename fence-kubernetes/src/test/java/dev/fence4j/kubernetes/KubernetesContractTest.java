package dev.fence4j.kubernetes;

import dev.fence4j.internal.spi.ExtendedFence;
import dev.fence4j.launcher.container.ContainerVariables;
import dev.fence4j.spi.Fence;
import dev.fence4j.spi.WrapRequest;
import dev.fence4j.testkit.FenceContract;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;

@Tag("fence-with-few-limits")
class KubernetesContractTest extends FenceContract {
  @BeforeAll
  static void needCluster() {
    TestCluster.need();
  }

  /** The cases read their own folder with no grant, and must fail to write it all the same. */
  @Override
  protected Fence fence() {
    Fence plain = TestCluster.backend().build();
    Map<Path, Fence> showing = new ConcurrentHashMap<>();
    InvocationHandler handler =
        (proxy, method, arguments) -> {
          Fence backend = plain;
          if (method.getName().equals("wrap")) {
            Path home = ContainerVariables.hostsHome((WrapRequest) arguments[0]);
            if (home.toString().startsWith("/var/tmp/fence-case-")) {
              backend =
                  showing.computeIfAbsent(
                      Path.of("/").resolve(home.subpath(0, 3)),
                      root -> TestCluster.backend().show(root).build());
            }
          }
          try {
            return method.invoke(backend, arguments);
          } catch (InvocationTargetException e) {
            throw e.getCause();
          }
        };
    return (Fence)
        Proxy.newProxyInstance(
            getClass().getClassLoader(), new Class<?>[] {ExtendedFence.class}, handler);
  }
}
