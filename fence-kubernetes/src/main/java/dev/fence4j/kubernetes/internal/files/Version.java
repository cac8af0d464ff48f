package dev.fence4j.kubernetes.internal.files;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence4j.internal.host.GitIndex;
import dev.fence4j.internal.host.OpenFolder;
import dev.fence4j.undo.internal.folder.FolderWriter.Content;
import dev.fence4j.undo.internal.tree.Hash;
import dev.fence4j.undo.internal.tree.Names;
import dev.fence4j.undo.internal.tree.Type;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What is at a path: in the pod, or on the host. A folder has no time and no hash. */
record Version(Type type, int mode, long modified, Hash hash) {
  private static final int MAX_INDEX = 32 << 20;

  /** In version 4 an index can stand for 64 times its size in names. */
  private static final int MAX_PACKED_INDEX = 1 << 20;

  /** A folder's owner may always use it, or nothing could be put in it later. */
  static Version folder(int mode) {
    return new Version(Type.FOLDER, (mode & 0777) | 0700, 0, Hash.NONE);
  }

  boolean isFolder() {
    return type == Type.FOLDER;
  }

  boolean hasContentOf(@Nullable Version other) {
    return other != null && type == other.type && hash.equals(other.hash);
  }

  /**
   * Reads a file's content, or a link's text, and copies it. git's index holds each file's inode,
   * and so is rewritten by any {@code git status} on either side. Only what it stages counts.
   */
  static Version of(
      Type type, int mode, long modified, String path, Content content, OutputStream copy)
      throws IOException {
    MessageDigest digest = Hash.newDigest();
    boolean mayBeIndex = type == Type.FILE && path.endsWith("/index") && path.contains(".git/");
    ByteArrayOutputStream start = new ByteArrayOutputStream();
    content.writeTo(
        new DigestOutputStream(copy, digest) {
          @Override
          public void write(byte[] bytes, int offset, int length) throws IOException {
            super.write(bytes, offset, length);
            if (mayBeIndex && start.size() <= MAX_INDEX) {
              start.write(bytes, offset, length);
            }
          }
        });
    Optional<GitIndex> index = mayBeIndex ? parse(start.toByteArray()) : Optional.empty();
    return index.isPresent()
        ? ofIndex(index.get(), mode)
        : new Version(type, mode & 0777, modified, Hash.of(digest));
  }

  private static Optional<GitIndex> parse(byte[] bytes) {
    if (bytes.length > (bytes.length > 7 && bytes[7] == 4 ? MAX_PACKED_INDEX : MAX_INDEX)) {
      return Optional.empty();
    }
    return GitIndex.parse(bytes, GitIndex.SHA1_BYTES)
        .or(() -> GitIndex.parse(bytes, GitIndex.SHA256_BYTES))
        .filter(index -> !index.isSplit());
  }

  /**
   * Fence sets marks in the host's index, which must be no conflict. So they stand in place of the
   * time.
   */
  private static Version ofIndex(GitIndex index, int mode) {
    MessageDigest staged = Hash.newDigest();
    long marks = 0;
    for (GitIndex.Entry entry : index.entries()) {
      staged.update(
          (List.of(entry.name, entry.objectId(), entry.isExecutable(), entry.isConflicted()) + "\0")
              .getBytes(UTF_8));
      marks = 31 * marks + (entry.skipsWorktree() ? 1 : 0) + (entry.isAssumedUnchanged() ? 2 : 0);
    }
    return new Version(Type.FILE, mode & 0777, marks, Hash.of(staged));
  }

  /** The content of a file or a link of the host's. */
  static Content contentOf(OpenFolder folder, Path name, Type type) throws IOException {
    InputStream in =
        type == Type.LINK
            ? new ByteArrayInputStream(
                Names.of(Files.readSymbolicLink(folder.checkedPath(name))).getBytes(ISO_8859_1))
            : folder.read(name);
    return out -> {
      try (in) {
        in.transferTo(out);
      }
    };
  }
}
