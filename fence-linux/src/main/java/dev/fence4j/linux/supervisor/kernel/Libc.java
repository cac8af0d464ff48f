package dev.fence4j.linux.supervisor.kernel;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.WRITE;

import com.sun.jna.Native;
import com.sun.jna.NativeLibrary;
import com.sun.jna.Pointer;
import dev.fence4j.FenceException;
import dev.fence4j.internal.host.StateFiles;
import dev.fence4j.internal.util.Daemons;
import java.io.File;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import org.jspecify.annotations.Nullable;

/** The one native function that Fence calls. Nothing else names JNA, so it loads on first need. */
public final class Libc {
  private static final String EXTRACT_TO = "jna.tmpdir";
  private static final long ROOM_TO_UNPACK = 256 << 10;

  /** Free inodes to require: one for JNA, and the rest for a trial that runs meanwhile. */
  private static final int FILES_TO_SPARE = 32;

  private static volatile boolean loaded;

  /** A second attempt would say only that the class failed to initialise. */
  private static @Nullable String firstFailure;

  /** Each call holds the read lock, so that the function is never unbound during a call. */
  private static final ReadWriteLock BINDING = new ReentrantReadWriteLock();

  private static volatile boolean bound;

  private Libc() {}

  /** Throws a {@link LinkageError} if JNA is missing or cannot run. */
  public static void load(Path launcher) throws FenceException {
    if (!loaded) {
      register(Objects.requireNonNull(launcher.getParent()));
    }
  }

  private static synchronized void register(Path privateFolder) throws FenceException {
    if (loaded) {
      return;
    }
    if (firstFailure != null) {
      throw new LinkageError(firstFailure);
    }
    // A class that fails to initialise is never tried again, so check the disk first.
    try {
      expectRoom(privateFolder);
    } catch (IOException e) {
      throw StateFiles.unusable(privateFolder, e);
    }
    // By default JNA unpacks into a cache folder, where a running launch could swap the file.
    boolean unset =
        System.getProperties().putIfAbsent(EXTRACT_TO, privateFolder.toString()) == null;
    try {
      bind();
      loaded = true;
    } catch (LinkageError e) {
      // A class that fails to initialise, as when native access is denied, says why in the cause.
      firstFailure = Objects.requireNonNullElse(e.getMessage(), String.valueOf(e.getCause()));
      throw new LinkageError(firstFailure, e);
    } finally {
      if (unset) {
        System.clearProperty(EXTRACT_TO);
      }
    }
  }

  private static void expectRoom(Path folder) throws IOException {
    File disk = folder.toFile();
    if (disk.getTotalSpace() > 0 && disk.getUsableSpace() < ROOM_TO_UNPACK) {
      throw new IOException("No space left on device");
    }
    holdFiles(folder, FILES_TO_SPARE);
  }

  /** Java cannot ask how many inodes are free. Each file is unlinked as soon as it is open. */
  private static void holdFiles(Path folder, int count) throws IOException {
    Path file = StateFiles.newProbe(folder);
    try (FileChannel held = FileChannel.open(file, CREATE_NEW, WRITE, DELETE_ON_CLOSE)) {
      if (count > 1) {
        holdFiles(folder, count - 1);
      }
    }
  }

  /** Binds on a new thread, because JNA leaves thread-local values in the thread that binds. */
  private static synchronized void bind() {
    if (!bound) {
      Executor newThread = work -> Daemons.start("fence-supervisor", work);
      try {
        CompletableFuture.runAsync(Libc::bindHere, newThread).join();
      } catch (CompletionException e) {
        throw e.getCause() instanceof LinkageError cause ? cause : new LinkageError("" + e, e);
      }
      bound = true;
    }
  }

  private static void bindHere() {
    // An open library keeps JNA's cleaner thread alive, and that thread keeps this class loader.
    // The function outlives the handle, and the option keeps us from closing one of the host's.
    try (NativeLibrary process = NativeLibrary.getProcess(Map.of("user", Libc.class.getName()))) {
      Native.register(Libc.class, process);
    }
  }

  /** JNA keeps a bound class from being unloaded, and with it all of a host's plug-in. */
  static void unbindIfIdle() {
    if (bound && BINDING.writeLock().tryLock()) {
      try {
        synchronized (Libc.class) {
          Native.unregister(Libc.class);
          bound = false;
        }
      } finally {
        BINDING.writeLock().unlock();
      }
    }
  }

  static long call(long number, long a, long b, long c, long d, long e, long f) {
    BINDING.readLock().lock();
    try {
      if (!bound) {
        bind();
      }
      return syscall(number, a, b, c, d, e, f);
    } finally {
      BINDING.readLock().unlock();
    }
  }

  private static native long syscall(long number, long a, long b, long c, long d, long e, long f);

  static int errno() {
    return Native.getLastError();
  }

  static long addressOf(ByteBuffer direct) {
    return Pointer.nativeValue(Native.getDirectBufferPointer(direct));
  }
}
