package dev.fence4j.srt;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.fence4j.Event;
import dev.fence4j.Plan;
import dev.fence4j.Policy;
import java.io.IOException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RefusalsTest {
  private static Rig rig;
  private static Plan ownList;
  private static Plan ourProxy;

  @BeforeAll
  static void plan() throws IOException {
    rig = new Rig();
    Policy policy =
        rig.policy()
            .denyRead(Rig.write(rig.root.resolve("secret/key"), "").getParent())
            .denyWrite(Rig.write(rig.work.resolve("locked"), ""))
            .allowHost("listed.test")
            .build();
    ownList = rig.open(rig.withoutProxy(new Srt(), "")).plan(policy, rig.sh(":"));
    ourProxy = rig.open(rig.builder(new Srt(), "")).plan(policy, rig.sh(":"));
  }

  @AfterAll
  static void close() throws IOException {
    rig.close();
  }

  private static String expand(String text) {
    return text.replace("OUT", rig.root + "/my file")
        .replace("KEY", rig.root + "/secret/key")
        .replace("LOCKED", rig.work + "/locked")
        .replace("UNNAMED", Event.UNNAMED)
        .replaceAll("\\bRO\\b", "Read-only file system")
        .replaceAll("\\bPD\\b", "Permission denied")
        .replaceAll("\\bNP\\b", "Operation not permitted");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          sh: 1: cannot create OUT: RO                                    | write | OUT | sh
          bash: line 1: OUT: RO                                           | write | OUT | bash
          cp: cannot create regular file 'OUT': RO                        | write | OUT | cp
          touch: cannot touch 'OUT': RO                                   | write | OUT | touch
          touch: cannot touch '../my file': RO                            | write | OUT | touch
          mkdir: cannot create directory ‘OUT’: RO                        | write | OUT | mkdir
          fatal: Unable to create 'OUT': RO                               | write | OUT | git
          error: could not lock config file OUT: RO                       | write | OUT | git
          fatal: cannot mkdir OUT: RO                                     | write | OUT | git
          OSError: [Errno 30] RO: 'OUT'                                   | write | OUT | python
          Error: EROFS: read-only file system, open 'OUT'                 | write | OUT | node
          java.nio.file.FileSystemException: OUT: RO                      | write | OUT | java
          java.io.FileNotFoundException: OUT (RO)                         | write | OUT | java
          curl: (23) Failure writing output to destination                | write | UNNAMED | curl
          rm: cannot remove 'locked': Device or resource busy             | write | LOCKED | rm
          mv: cannot move 'locked' to 'moved': Device or resource busy    | write | LOCKED | mv
          sh: 1: cannot open KEY: PD                                      | read | KEY | sh
          cp: cannot open 'KEY' for reading: PD                           | read | KEY | cp
          cat: KEY: PD                                                    | read | KEY | cat
          cat: KEY: No such file or directory                             | read | KEY | cat
          warning: unable to access 'KEY': PD                             | read | KEY | git
          PermissionError: [Errno 13] PD: 'KEY'                           | read | KEY | python
          Error: EACCES: permission denied, open 'KEY'                    | read | KEY | node
          java.nio.file.AccessDeniedException: KEY                        | read | KEY | java
          curl: (56) CONNECT tunnel failed, response 403                  | connect | UNNAMED | curl
          X-Proxy-Error: blocked-by-allowlist                             | connect | UNNAMED | curl
          fatal: unable to access 'https://me@a.test/r/': CONNECT tunnel failed, response 403 | connect | a.test:443 | git
          OSError: Tunnel connection failed: 403 Forbidden                | connect | UNNAMED | python
          OSError: Tunnel connection failed: 403 Another phrase           | connect | UNNAMED | python
          TypeError: fetch failed                                         | connect | UNNAMED | node
          Unable to tunnel through proxy. Proxy returns "HTTP/1.1 403 No" | connect | UNNAMED | java
          java.io.IOException: Tunnel failed, got: 403                    | connect | UNNAMED | java
          [ERROR] authorization failed for http://a.test:8081/a.pom, status: 403 Forbidden | connect | a.test:8081 | mvn
          sh: OUT: NP                                                     | write | OUT | sh
          touch: OUT: NP                                                  | write | OUT | touch
          error: Unable to create 'OUT': NP                               | write | OUT | git
          PermissionError: [Errno 1] NP: 'OUT'                            | write | OUT | python
          Error: EPERM: operation not permitted, open 'OUT'               | write | OUT | node
          java.io.FileNotFoundException: OUT (NP)                         | write | OUT | java
          cat: KEY: NP                                                    | read | KEY | cat
          Error connecting to agent: NP                                   | socket | UNNAMED | ssh
          java.net.SocketException: NP                                    | socket | UNNAMED | java
          """)
  void eachWordingIsRead(String line, String operation, String target, String program) {
    assertThat(ownList.refusalsIn("before\n" + expand(line) + "\r\nafter"))
        .extracting(
            Event::operation, Event::target, event -> event.program().orElse(""), Event::source)
        .containsExactly(tuple(operation, expand(target), program, Event.Source.OUTPUT));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "authorization failed for https://listed.test/a.pom, status: 403 Forbidden",
        "curl: (56) CONNECT tunnel failed, response 502",
        "touch: cannot touch 'free': NP"
      })
  void anErrorThatThePolicyDoesNotExplainIsNoRefusal(String line) {
    assertThat(ownList.refusalsIn(expand(line))).isEmpty();
  }

  @Test
  void whatIsKnownByNameIsNotReportedAgainWithoutOne() {
    assertThat(ourProxy.refusalsIn("curl: (56) CONNECT tunnel failed, response 403")).isEmpty();
    assertThat(
            ourProxy.refusalsIn(
                expand(
                    "Warning: Failed to open the file OUT: RO\n"
                        + "curl: (23) Failure writing output to destination")))
        .hasSize(1);
  }
}
