package dev.fence4j.linux.supervisor;

import dev.fence4j.FenceException;
import dev.fence4j.Watching;
import dev.fence4j.linux.supervisor.config.EffectiveAccess;
import dev.fence4j.linux.supervisor.config.SupervisorConfig;
import dev.fence4j.linux.supervisor.kernel.Errno;
import dev.fence4j.linux.supervisor.kernel.Libc;
import dev.fence4j.linux.supervisor.kernel.Names;
import dev.fence4j.linux.supervisor.kernel.NativeThreads;
import dev.fence4j.linux.supervisor.report.Reporter;
import dev.fence4j.spi.Companion;
import dev.fence4j.spi.Observer;
import dev.fence4j.spi.WrapRequest;
import java.io.Closeable;
import java.nio.file.Path;

/** One launch's supervisor, as the core starts it. */
public record Supervisor(
    SupervisorConfig config, WrapRequest request, EffectiveAccess access, Path launcher)
    implements Companion {
  /** Where the broker connects, to hand over its listener and its reports. */
  public Path socket() {
    return request.folder().resolve("calls");
  }

  /** Whether the launch keeps all of its guarantees without a supervisor. */
  public boolean isOptional() {
    return config.guard() == SupervisorConfig.Guard.NOTHING && !config.monitor();
  }

  @Override
  public Closeable start(Observer observer) throws FenceException {
    try {
      Libc.load(launcher);
      Names names = new Names(request.charset());
      Reporter reporter = new Reporter(observer, config, names, request.launchId());
      return NotificationLoop.open(names.bytes(socket()), reporter, this);
    } catch (Errno | LinkageError e) {
      NativeThreads.unbindLater();
      String problem = "the supervisor did not start (" + e + ")";
      if (!isOptional()) {
        throw new FenceException(
            FenceException.BACKEND_FAILED,
            "This launch needs a supervisor, and " + problem + ".",
            "Put JNA on the class path, and let the JVM load native code and open more files.",
            e);
      }
      observer.watching(Watching.unavailable(problem));
      return () -> {};
    }
  }
}
