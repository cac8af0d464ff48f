package dev.fence4j.kubernetes.internal.files;

import java.io.IOException;
import dev.fence4j.internal.host.OpenFolder;
import java.nio.file.Path;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import java.security.MessageDigest;
import java.util.Optional;
import java.io.InputStream;
import org.jspecify.annotations.Nullable;
import dev.fence4j.internal.host.GitIndex;
import static java.nio.charset.StandardCharsets.UTF_8;
import java.io.ByteArrayInputStream;
import java.nio.file.Files;
import java.util.List;
import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.security.DigestOutputStream;
import dev.fence4j.undo.internal.folder.FolderWriter.Content;
import dev.fence4j.undo.internal.tree.Type;
import dev.fence4j.undo.internal.tree.Hash;
import dev.fence4j.undo.internal.tree.Names;

/** What is at a path: in the pod, or on the host. A folder has no time and no hash. */
record Version(Type type, int mode, long modified, Hash hash) {
  private static final int MAX_INDEX = 32 << 20;

  /** A folder's owner may always use it, or nothing could be put in it later. */
  static Version folder(int mode) {
    return new Version(Type.FOLDER, mode & 0777 | 0700, 0, Hash.NONE);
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
  static Version of(Type type, int mode, long modified, String path, Content content, OutputStream copy)
      throws IOException {
    MessageDigest digest = Hash.newDigest();
    boolean mayBeIndex = path.endsWith("/index") && path.contains(".git/");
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
    Optional<Hash> staged = mayBeIndex && start.size() <= MAX_INDEX ? staged(start.toByteArray()) : Optional.empty();
    return staged.isPresent()
        ? new Version(type, mode & 0777, 0, staged.get())
        : new Version(type, mode & 0777, modified, Hash.of(digest));
  }

  private static Optional<Hash> staged(byte[] bytes) {
    return GitIndex.parse(bytes, GitIndex.SHA1_BYTES)
        .or(() -> GitIndex.parse(bytes, GitIndex.SHA256_BYTES))
        .filter(index -> !index.isSplit())
        .map(
            index -> {
              MessageDigest digest = Hash.newDigest();
              for (GitIndex.Entry entry : index.entries()) {
                List<Object> parts =
                    List.of(entry.name, entry.objectId(), entry.isExecutable(), entry.isConflicted(), entry.skipsWorktree(), entry.isAssumedUnchanged());
                digest.update((parts + "\0").getBytes(UTF_8));
              }
              return Hash.of(digest);
            });
  }

  /** The content of a file or a link of the host's. */
  static Content contentOf(OpenFolder folder, Path name, Type type) throws IOException {
    InputStream in =
        type == Type.LINK
            ? new ByteArrayInputStream(Names.of(Files.readSymbolicLink(folder.checkedPath(name))).getBytes(ISO_8859_1))
            : folder.read(name);
    return out -> {
      try (in) {
        in.transferTo(out);
      }
    };
  }
}
