package dev.fence4j.kubernetes.internal.files;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.fence4j.Command;
import dev.fence4j.Event;
import dev.fence4j.FenceException;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.kubernetes.Kubernetes;
import dev.fence4j.spi.Fence;
import dev.fence4j.spi.FileRules;
import dev.fence4j.spi.WrapRequest;
import dev.fence4j.spi.Wrapping;
import dev.fence4j.testkit.internal.ForwardingFence;
import dev.fence4j.undo.internal.tree.Names;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.OutputStream;
import java.net.ProtocolException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A pod can send anything. These play one, with no cluster, and look at the host's files
 * afterwards.
 */
class HostilePodTest {
  @TempDir Path temporary;
  private Path root;
  private Path work;
  private final List<Event> refusals = new ArrayList<>();
  private final Report report = new Report("test-1", refusals::add);
  private final ByteArrayOutputStream sent = new ByteArrayOutputStream();
  private final DataOutputStream pod = new DataOutputStream(sent);

  @BeforeEach
  void layOut() throws IOException {
    root = temporary.toRealPath();
    work = root.resolve("work");
    for (String name :
        List.of(
            "work/.git/hooks/kept",
            "work/.git/HEAD",
            "work/a/secret",
            "work/plain",
            "outside/file",
            "launch/unused")) {
      Files.createDirectories(root.resolve(name).getParent());
      Files.writeString(root.resolve(name), "old");
    }
    Files.createSymbolicLink(work.resolve("out"), root.resolve("outside"));
    FileRecord.of(FileRecord.DONE).write(pod);
  }

  private void send(char kind, String path, String content) throws IOException {
    new FileRecord(kind, 0644, 0, path.replace("ROOT", root.toString())).write(pod);
    if (kind == FileRecord.FILE || kind == FileRecord.LINK) {
      try (OutputStream chunks = FileRecord.chunks(pod)) {
        chunks.write(content.replace("ROOT", root.toString()).getBytes(UTF_8));
      }
    }
  }

  private FileRules rules() throws FenceException {
    Policy policy =
        Policy.builder()
            .workspace(work)
            .denyRead(work.resolve("a/secret"))
            .denyWrite(work.resolve("b/c/absent"))
            .denyWriteMatching("**/*.lock")
            .build();
    List<FileRules> seen = new ArrayList<>();
    Fence recording =
        new ForwardingFence(new Kubernetes()) {
          @Override
          public Wrapping wrap(WrapRequest request) throws FenceException {
            seen.add(request.files());
            return super.wrap(request);
          }
        };
    try (Sandbox sandbox = Sandbox.builder().backend(recording).build()) {
      sandbox.plan(policy, Command.of("true").withDirectory(work));
    }
    return seen.get(0);
  }

  /** Returns what the host sent. */
  private String collect(byte[] answer) throws IOException {
    CopiedPaths paths =
        new CopiedPaths(
            rules(), new TreeSet<>(List.of(work)), List.of(), List.of(), Map.of(), Set.of(), 1_000);
    ByteArrayOutputStream toPod = new ByteArrayOutputStream();
    PodFiles files =
        new PodFiles(
            paths,
            root.resolve("launch"),
            Optional.empty(),
            new ByteArrayInputStream(answer),
            toPod);
    files.send();
    files.collect(report);
    return toPod.toString(ISO_8859_1);
  }

  private String collect() throws IOException {
    FileRecord.of(FileRecord.DONE).write(pod);
    return collect(sent.toByteArray());
  }

  private Map<Path, String> snapshot() throws IOException {
    Map<Path, String> all = new TreeMap<>();
    try (Stream<Path> paths = Files.walk(root)) {
      for (Path path : paths.toList()) {
        all.put(
            root.relativize(path),
            Files.isRegularFile(path, NOFOLLOW_LINKS)
                ? Files.readString(path, ISO_8859_1)
                : "" + Files.isSymbolicLink(path));
      }
    }
    return all;
  }

  @Test
  void anAllowedChangeLandsAndAHiddenFileIsNeverSent() throws IOException {
    send(FileRecord.FOLDER, "ROOT/work/b", "");
    send(FileRecord.FOLDER, "ROOT/work/b/c", "");
    send(FileRecord.FILE, "ROOT/work/b/c/new", "new");
    send(FileRecord.REMOVED, "ROOT/work/plain", "");
    assertThat(collect()).contains("work/plain").doesNotContain("secret", "outside/file");
    assertThat(work.resolve("b/c/new")).hasContent("new");
    assertThat(work.resolve("plain")).doesNotExist();
    assertThat(refusals).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "f, ROOT/outside/file",
    "f, ROOT/outside/new",
    "d, ROOT/beside",
    "f, ROOT/work/a/secret",
    "f, ROOT/work/.git/hooks/new",
    "x, ROOT/work/.git/hooks/kept",
    "f, ROOT/work/.mcp.json",
    "f, ROOT/work/.MCP.json",
    "f, ROOT/work/.Git/hooks/new",
    "f, ROOT/work/.vſcode/tasks.json",
    "f, ROOT/work/a/new.lock",
    "f, ROOT/work/new.LOCK",
    "f, ROOT/work/b/c/absent/x",
    "l, ROOT/work/b",
    "l, ROOT/work/b/c",
    "f, ROOT/work/b",
    "l, ROOT/work/.git",
    "x, ROOT/work/a",
    "l, ROOT/work",
    "x, ROOT/work"
  })
  void aChangeThatThePolicyForbidsIsRefusedAndReported(char kind, String path) throws IOException {
    Map<Path, String> before = snapshot();
    Path target = Path.of(path.replace("ROOT", root.toString()));
    for (Path above = target.getParent(); Files.notExists(above); above = above.getParent()) {
      send(FileRecord.FOLDER, Names.of(above), "");
    }
    send(kind, Names.of(target), "ROOT/outside");
    collect();
    Map<Path, String> after = snapshot();
    // The folders above it may be allowed.
    after
        .keySet()
        .removeIf(
            made -> !before.containsKey(made) && target.getParent().startsWith(root.resolve(made)));
    assertThat(after).isEqualTo(before);
    assertThat(refusals).singleElement().matches(event -> target.startsWith(event.target()));
  }

  @ParameterizedTest
  @ValueSource(strings = {"out", "made"})
  void nothingIsWrittenThroughALink(String link) throws IOException {
    send(FileRecord.LINK, "ROOT/work/made", "ROOT/outside");
    send(FileRecord.FILE, "ROOT/work/" + link + "/file", "planted");
    send(FileRecord.FILE, "ROOT/work/" + link + "/new", "planted");
    collect();
    assertThat(root.resolve("outside/file")).hasContent("old");
    assertThat(root.resolve("outside/new")).doesNotExist();
    assertThat(work.resolve("made")).as("Control").isSymbolicLink();
    assertThat(refusals).hasSize(2);
  }

  @Test
  void aFileStaysIfItsNewNameIsRefusedOrItsWholeGrantHasGone() throws IOException {
    Files.writeString(work.resolve("notes"), "the only copy");
    send(FileRecord.REMOVED, "ROOT/work/notes", "");
    send(FileRecord.FILE, "ROOT/work/.mcp.json", "the only copy");
    collect();
    assertThat(work.resolve("notes")).hasContent("the only copy");
    assertThat(report.notices()).singleElement().asString().contains("may not write, so it stays");

    Map<Path, String> before = snapshot();
    sent.reset();
    FileRecord.of(FileRecord.DONE).write(pod);
    for (String name : List.of("", "/notes", "/plain", "/.git", "/.git/HEAD")) {
      send(FileRecord.REMOVED, "ROOT/work" + name, "");
    }
    collect();
    assertThat(snapshot()).isEqualTo(before);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "ROOT/work/../outside/file",
        "work/new",
        "ROOT/work//new",
        "ROOT/work/./new",
        "ROOT/work/new/",
        "ROOT/work/a\0b",
        "",
        "/",
        "large"
      })
  void aMalformedAnswerIsRefusedWhole(String path) throws IOException {
    Map<Path, String> before = snapshot();
    send(FileRecord.REMOVED, "ROOT/work/plain", "");
    send(
        FileRecord.FILE,
        path.equals("large") ? "ROOT/work/large" : path,
        path.equals("large") ? "x".repeat(1_001) : "planted");
    assertThatExceptionOfType(ProtocolException.class).isThrownBy(this::collect);
    assertThat(snapshot()).isEqualTo(before);
  }

  @Test
  void anAnswerThatIsCutShortWritesNothing() throws IOException {
    Map<Path, String> before = snapshot();
    send(FileRecord.REMOVED, "ROOT/work/plain", "");
    send(FileRecord.FILE, "ROOT/work/renamed", "old");
    assertThatExceptionOfType(EOFException.class).isThrownBy(() -> collect(sent.toByteArray()));
    assertThat(snapshot()).isEqualTo(before);
  }

  @Test
  void noSetIdBitComesBack() throws IOException {
    new FileRecord(FileRecord.FILE, 06755, 0, work + "/program").write(pod);
    FileRecord.chunks(pod).close();
    collect();
    assertThat((int) Files.getAttribute(work.resolve("program"), "unix:mode") & 07777)
        .isEqualTo(0755);
  }
}
