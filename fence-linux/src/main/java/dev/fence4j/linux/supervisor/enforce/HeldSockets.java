package dev.fence4j.linux.supervisor.enforce;

import static dev.fence4j.launcher.kernel.Abi.ENFILE;

import dev.fence4j.internal.util.Quota;
import dev.fence4j.linux.supervisor.kernel.Descriptor;
import dev.fence4j.linux.supervisor.kernel.Errno;
import dev.fence4j.linux.supervisor.kernel.ProcessTree;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Copies of the sockets that the supervisor made for the child, until each is connected or listens.
 * A datagram socket is held until the child closes it. Holding one needs no {@code pidfd_getfd},
 * which containers refuse. Thread-safe.
 */
public final class HeldSockets implements AutoCloseable {
  static final int LIMIT = 512;

  /** A copy, and a link in /proc at which the child was last seen to hold it too. */
  private record Held(Descriptor socket, String seenAt) {}

  private final ProcessTree tree;
  private final Map<Integer, Held> byInode = new HashMap<>();
  private final Quota.Share descriptors = Quota.DESCRIPTORS.newShare();
  private boolean closed;

  private final Consumer<Descriptor> beforeClosing;

  public HeldSockets(ProcessTree tree) {
    this(tree, socket -> {});
  }

  HeldSockets(ProcessTree tree, Consumer<Descriptor> beforeClosing) {
    this.beforeClosing = beforeClosing;
    this.tree = tree;
  }

  synchronized void expectRoom() throws Errno {
    if (isFull()) {
      sweep();
    }
    if (isFull()) {
      throw new Errno(ENFILE);
    }
  }

  private boolean isFull() {
    return byInode.size() >= LIMIT || !descriptors.hasRoom();
  }

  private void account() {
    descriptors.add(byInode.size() - descriptors.held());
  }

  public synchronized void hold(int inode, Descriptor socket, String seenAt) {
    if (closed) {
      socket.close();
    } else {
      byInode.put(inode, new Held(socket, seenAt));
      account();
    }
  }

  /** The caller owns the result, so that no two calls work on one socket at once. */
  synchronized @Nullable Descriptor take(int inode) {
    Held held = byInode.remove(inode);
    account();
    return held == null ? null : held.socket();
  }

  private void release(int inode) {
    try (Descriptor socket = take(inode)) {
      if (socket != null) {
        beforeClosing.accept(socket);
      }
    }
  }

  synchronized boolean includes(int inode) {
    return byInode.containsKey(inode);
  }

  public synchronized boolean isEmpty() {
    return byInode.isEmpty();
  }

  /** Closes the copies of what the child has closed. A bound copy would keep its port busy. */
  public synchronized void sweep() {
    if (byInode.entrySet().stream()
        .allMatch(
            entry -> ProcessTree.text(entry.getValue().seenAt()).equals(name(entry.getKey())))) {
      return;
    }
    Map<String, String> links = new HashMap<>();
    // Twice, because a socket that passes to a new process during one search can be missed by it.
    for (int search = 0;
        search < 2
            && !byInode.keySet().stream().map(HeldSockets::name).allMatch(links::containsKey);
        search++) {
      tree.descriptors().forEach((link, text) -> links.put(text, link));
    }
    for (Map.Entry<Integer, Held> entry : Map.copyOf(byInode).entrySet()) {
      String link = links.get(name(entry.getKey()));
      if (link == null) {
        release(entry.getKey());
      } else {
        byInode.put(entry.getKey(), new Held(entry.getValue().socket(), link));
      }
    }
    account();
  }

  private static String name(int inode) {
    return "socket:[" + Integer.toUnsignedString(inode) + "]";
  }

  @Override
  public synchronized void close() {
    closed = true;
    byInode.values().forEach(held -> held.socket().close());
    byInode.clear();
    account();
  }
}
