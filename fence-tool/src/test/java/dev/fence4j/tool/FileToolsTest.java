package dev.fence4j.tool;

import static dev.fence4j.tool.Project.call;
import static dev.fence4j.tool.Project.shell;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(120)
@ParameterizedClass
@ValueSource(strings = {"bubblewrap", "landlock"})
class FileToolsTest {
  @AutoClose private final Project project;
  private final AgentTools tools;

  FileToolsTest(String backend) throws IOException {
    project = new Project(backend);
    tools = project.open(project.builder());
  }

  private String edit(String path, String oldText, String newText) {
    return call(tools, "edit_file", "path", path, "old_text", oldText, "new_text", newText);
  }

  @ParameterizedTest
  @ValueSource(strings = {"new/folders/file", "-n", "it's $(touch x) *", "caf\u00e9\nline"})
  void whatIsWrittenIsReadBackExactly(String name) throws Exception {
    String content = "\uFEFFone\r\n\ttwo \u001b[0m \uD83D\uDE00\rthree";
    assertThat(call(tools, "write_file", "path", name, "content", content))
        .startsWith("Wrote " + content.getBytes(UTF_8).length + " bytes");
    assertThat(Files.readString(project.work.resolve(name))).isEqualTo(content);
    assertThat(call(tools, "read_file", "path", name)).isEqualTo(content);
    assertThat(project.work.toFile().list()).hasSize(1);
  }

  @Test
  void aPathIsTakenFromTheShellsDirectoryOrHome() {
    shell(tools, "mkdir sub; cd sub; echo home > ~/file");
    call(tools, "write_file", "path", "file", "content", "");
    assertThat(project.work.resolve("sub/file")).isEmptyFile();
    call(tools, "write_file", "path", "~notes", "content", "");
    assertThat(project.work.resolve("sub/~notes")).isEmptyFile();
    assertThat(call(tools, "read_file", "path", "file")).isEqualTo("[The file is empty.]");
    assertThat(call(tools, "read_file", "path", "~/file")).isEqualTo("home\n");
    assertThat(call(tools, "read_file", "path", "absent"))
        .startsWith("Error: Cannot read \"absent\" in \"" + project.work + "/sub\"")
        .contains("No such file");
  }

  @Test
  void aLongFileIsReadInPages() {
    shell(tools, "seq 100000 > lines; head -c 50000 /dev/zero | tr '\\0' x > wide");
    assertThat(call(tools, "read_file", "path", "lines", "offset", 3, "limit", 2))
        .isEqualTo("3\n4\n[Lines 3 to 4. The file goes on at offset 5.]");
    assertThat(call(tools, "read_file", "path", "lines"))
        .endsWith("\n2000\n[Lines 1 to 2000. The file goes on at offset 2001.]");
    assertThat(call(tools, "read_file", "path", "lines", "offset", 100_000)).isEqualTo("100000\n");
    assertThat(call(tools, "read_file", "path", "lines", "offset", 100_001)).contains("fewer than");
    assertThat(call(tools, "read_file", "path", "wide"))
        .hasSizeLessThan(16_200)
        .contains("cut short");
  }

  @Test
  void anEditKeepsEveryOtherByteTheLineEndingsAndTheMode() throws Exception {
    Path file =
        Files.write(
            project.work.resolve("file"), "caf\u00e9\r\none\r\ntwo\r\nend".getBytes(ISO_8859_1));
    shell(tools, "chmod 751 file");
    assertThat(call(tools, "read_file", "path", "file")).contains("not UTF-8");
    assertThat(edit("file", "one\ntwo", "$1\n\\2\n3")).isEqualTo("Edited file at line 2");
    assertThat(Files.readString(file, ISO_8859_1)).isEqualTo("caf\u00e9\r\n$1\r\n\\2\r\n3\r\nend");
    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file)))
        .isEqualTo("rwxr-x--x");
  }

  @Test
  void whatCannotBeReadOrEditedIsNamedAndLeftAlone() throws Exception {
    shell(tools, "printf 'a\\0b' > binary; printf 'same\\nother\\nsame\\n' > twice; mkfifo fifo");
    assertThat(call(tools, "read_file", "path", "binary")).contains("binary file");
    assertThat(edit("binary", "a", "b")).contains("binary file");
    assertThat(edit("twice", "same", "new")).contains("more than once", "lines 1 and 3");
    assertThat(edit("twice", "absent", "new")).contains("is not in");
    assertThat(edit("twice", "", "new")).contains("is empty");
    assertThat(call(tools, "read_file", "path", ".")).contains("is a folder");
    assertThat(call(tools, "write_file", "path", "fifo", "content", "x"))
        .contains("not a regular file");
    assertThat(project.work.resolve("twice")).hasContent("same\nother\nsame");
  }

  @Test
  void aPlantedLinkLeadsNowhereThatThePolicyForbids() throws Exception {
    Path outside = Files.writeString(project.root.resolve("outside"), "kept");
    shell(
        tools,
        "ln -s %s/notes secret; ln -s %s out; echo own > own; ln -s own link"
            .formatted(project.home, outside));
    assertThat(call(tools, "read_file", "path", "secret"))
        .startsWith("Error: ")
        .doesNotContain(Project.SECRET);
    assertThat(call(tools, "write_file", "path", "out", "content", "planted"))
        .startsWith("Error: ")
        .contains("[Sandbox: ");
    assertThat(edit("out", "kept", "planted")).startsWith("Error: ");
    assertThat(outside).hasContent("kept");
    assertThat(edit("link", "own", "changed")).startsWith("Edited");
    assertThat(project.work.resolve("own")).hasContent("changed");
  }
}
