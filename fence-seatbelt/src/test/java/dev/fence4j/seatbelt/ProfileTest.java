package dev.fence4j.seatbelt;

import static dev.fence4j.seatbelt.sbpl.Evaluator.Access.file;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.fence4j.FenceException;
import dev.fence4j.Guarantee;
import dev.fence4j.Policy;
import dev.fence4j.seatbelt.sbpl.Evaluator;
import dev.fence4j.seatbelt.sbpl.Evaluator.Access;
import dev.fence4j.spi.WrapRequest;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a profile opens and closes, by the evaluator. No access is really made. */
class ProfileTest {
  private static final String READ = "file-read-data";
  private static final String WRITE = "file-write-data";
  private static final String UNLINK = "file-write-unlink";

  /** As sys/ttycom.h makes them: a direction, the argument's size, the group t and a number. */
  private static final long TIOCSETA = 0x80000000L | 72 << 16 | 't' << 8 | 20;

  private static final long TIOCSTI = 0x80000000L | 1 << 16 | 't' << 8 | 114;

  private static Requests requests;

  @BeforeAll
  static void open() throws IOException {
    requests = new Requests();
  }

  @AfterAll
  static void close() throws IOException {
    requests.close();
  }

  private static Evaluator profile(Policy.Builder policy) throws FenceException {
    return requests.profile(Seatbelt.builder(), policy);
  }

  private static String linked(Path path) {
    return path.toString().replaceFirst("^/private", "");
  }

  @Test
  void aDenyHoldsAtItsOwnNameIfTheHostReplacesALink() throws Exception {
    Path work = requests.folder("replaced");
    Path link = Files.createSymbolicLink(work.resolve("secrets"), requests.folder("elsewhere"));
    Evaluator profile = profile(Policy.builder().allowWrite(work).denyRead(link));
    for (String operation : List.of(READ, WRITE)) {
      assertThat(profile.allows(file(operation, link + "/key"))).isFalse();
      assertThat(profile.allows(file(operation, work + "/other/key"))).isTrue();
    }
  }

  @Test
  void aHookManagersAbsentFileCannotBeMadeOrMovedIn() throws Exception {
    Path work = requests.folder("hooked");
    Files.createFile(work.resolve("lefthook.yml"));
    Evaluator profile = profile(Policy.builder().workspace(work));
    assertThat(List.of("lefthook-local.yml", ".config", "other.yml", ".config/other"))
        .filteredOn(name -> profile.allows(file("file-write-create", work + "/" + name)))
        .containsExactly("other.yml", ".config/other");
  }

  @ParameterizedTest(name = "{0} {1} {2}")
  @CsvSource(
      textBlock =
          """
          # operation, fact, value, the networks that allow it
          network-outbound, remote tcp, localhost:50123, listed servers open
          network-outbound, remote tcp, localhost:5432, listed servers open
          network-outbound, remote udp, localhost:5432, servers open
          network-outbound, remote tcp, localhost:6000, servers open
          network-outbound, remote tcp, localhost:22, servers open
          network-outbound, remote tcp, example.org:443, open
          network-outbound, remote tcp, example.org:50123, open
          network-outbound, remote udp, example.org:53, open
          network-outbound, local tcp, localhost:50123, none
          network-bind, local tcp, localhost:3000, servers open
          network-inbound, local tcp, localhost:3000, servers open
          network-outbound, remote unix-socket, /private/var/run/mDNSResponder, open
          network-outbound, remote unix-socket, /private/var/run/docker.sock, none
          network-outbound, remote unix-socket, WORK/socket, none
          network-outbound, remote unix-socket, LAUNCH/control, none
          network-outbound, remote unix-socket, LAUNCH/tmp/a/socket, closed listed servers open
          network-bind, local unix-socket, LAUNCH/tmp/socket, closed listed servers open
          mach-lookup, global-name, com.apple.trustd.agent, open
          mach-lookup, global-name, com.apple.SystemConfiguration.DNSConfiguration, open
          mach-lookup, global-name, com.apple.SystemConfiguration.configd, closed listed servers open
          """)
  void theNetwork(String operation, String fact, String value, String allowedBy) throws Exception {
    Path work = requests.folder("work");
    for (String network : List.of("closed", "listed", "servers", "open")) {
      Policy.Builder policy = Policy.builder().allowWrite(work);
      WrapRequest request =
          switch (network) {
            case "open" -> requests.of(policy.allowAllNetwork());
            case "listed" ->
                Requests.answering(
                    WrapRequest.class,
                    requests.of(
                        policy
                            .allowHost("example.org")
                            .allowHost("localhost:5432")
                            .allowHost("localhost:6000")
                            .denyHost("[::1]:6000")),
                    Map.of("proxy", Optional.of(new InetSocketAddress("127.0.0.1", 50123))));
            default -> requests.of(policy);
          };
      Seatbelt.Builder backend = Seatbelt.builder();
      Seatbelt fence = (network.equals("servers") ? backend.allowLocalServers() : backend).build();
      String target = value.replace("WORK", "" + work).replace("LAUNCH", "" + request.folder());
      assertThat(Requests.read(fence.render(request)).allows(Access.of(operation, fact, target)))
          .as(network)
          .isEqualTo(allowedBy.contains(network));
    }
  }

  @Test
  void localServersGiveWayToAPolicyThatRequiresAClosedNetwork() throws Exception {
    Seatbelt.Builder servers = Seatbelt.builder().allowLocalServers();
    Policy.Builder policy = Policy.builder().require(Guarantee.NETWORK_CLOSED);
    Access local = Access.of("network-outbound", "remote tcp", "localhost:22");
    assertThat(requests.profile(servers, policy).allows(local)).isFalse();
    policy.require(Guarantee.OWN_SERVERS);
    assertThat(assertThrows(FenceException.class, () -> requests.profile(servers, policy)).code())
        .isEqualTo(FenceException.GUARANTEE_MISSING);
  }

  @ParameterizedTest
  @CsvSource({
    "system.opendirectoryd.libinfo, true, true",
    "SecurityServer, false, true",
    "securityd.xpc, false, true",
    "secd, false, true",
    "trustd, false, false",
    "ocspd, false, false",
    "pasteboard.1, false, false",
    "coreservices.appleevents, false, false",
    "coreservices.launchservicesd, false, false",
    "CoreServices.coreservicesd, false, false"
  })
  void services(String name, boolean byDefault, boolean withKeychain) throws Exception {
    Access lookup = Access.of("mach-lookup", "global-name", "com.apple." + name);
    assertThat(profile(Policy.builder()).allows(lookup)).isEqualTo(byDefault);
    assertThat(
            requests.profile(Seatbelt.builder().allowKeychain(), Policy.builder()).allows(lookup))
        .isEqualTo(withKeychain);
  }

  @ParameterizedTest
  @CsvSource({
    "lsopen, path, /Applications/Terminal.app, false",
    "appleevent-send, target, others, false",
    "signal, target, others, false",
    "signal, target, same-sandbox, true",
    "process-info-pidinfo, target, others, false",
    "process-info-pidinfo, target, self, true",
    "sysctl-read, sysctl-name, kern.procargs2, false",
    "sysctl-read, sysctl-name, hw.ncpu, true",
    "sysctl-read, sysctl-name, kern.proc.all, true",
    "sysctl-read, sysctl-name, kern.sysv.semmni, true",
    "sysctl-write, sysctl-name, kern.sysv.semmni, false",
    "system-fcntl, fcntl-command, 110, false",
    "file-write-data, path, /dev/null, true",
    "file-write-mode, path, /dev/null, false",
    "file-write-data, path, /dev/ttys003, false"
  })
  void theBaseline(String operation, String fact, String value, boolean allowed) throws Exception {
    assertThat(profile(Policy.builder()).allows(Access.of(operation, fact, value)))
        .isEqualTo(allowed);
  }

  @Test
  void aTerminalTakesRawModeButNoTyping() throws Exception {
    WrapRequest request =
        Requests.answering(
            WrapRequest.class, requests.of(Policy.builder()), Map.of("terminal", true));
    Evaluator profile = Requests.read(new Seatbelt().render(request));
    for (long command : List.of(TIOCSETA, TIOCSTI)) {
      Access ioctl =
          new Access("file-ioctl", Map.of("path", "/dev/ttys003", "ioctl-command", "" + command));
      assertThat(profile.allows(ioctl)).isEqualTo(command == TIOCSETA);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void anyLaunchOpensNewTerminalsAndWritesToNoOther(boolean terminal) throws Exception {
    WrapRequest request =
        Requests.answering(
            WrapRequest.class,
            requests.of(Policy.builder().confineReads()),
            Map.of("terminal", terminal));
    Evaluator profile = Requests.read(new Seatbelt().render(request));
    Map<String, String> own = Map.of("path", "/dev/ttys009", "extension", "com.apple.sandbox.pty");
    assertThat(profile.allows(new Access("pseudo-tty", Map.of()))).isTrue();
    for (String operation : List.of(READ, WRITE, "file-ioctl")) {
      assertThat(profile.allows(file(operation, "/dev/ptmx"))).isTrue();
      assertThat(profile.allows(new Access(operation, own))).isTrue();
      assertThat(profile.allows(file(operation, "/dev/ttys003")))
          .isEqualTo(terminal && operation.equals("file-ioctl"));
    }
  }

  @Test
  void theTrustServiceOpensOnlyByItsOptionForAHostListAndThePlanSaysWhich() throws Exception {
    Access trust = Access.of("mach-lookup", "global-name", "com.apple.trustd.agent");
    Seatbelt.Builder open = Seatbelt.builder().allowTrustService();
    Policy.Builder hosts = Policy.builder().allowHost("example.org");
    assertThat(requests.profile(open, hosts).allows(trust)).isTrue();
    assertThat(requests.profile(open, Policy.builder()).allows(trust)).isFalse();
    assertThat(open.build().wrap(requests.of(hosts)).warnings())
        .anyMatch(warning -> warning.contains("past the proxy"));
    assertThat(new Seatbelt().wrap(requests.of(hosts)).warnings())
        .anyMatch(warning -> warning.contains("allowTrustService"));
    assertThat(new Seatbelt().wrap(requests.of(Policy.builder())).warnings()).isEmpty();
    assertThat(requests.profile(open, hosts.require(Guarantee.NETWORK_CLOSED)).allows(trust))
        .isFalse();
  }

  @Test
  void confinedReadsShowTheSelectedXcodeAndNoOtherFolder() throws Exception {
    Path beta = requests.folder("apps/Xcode beta.app");
    Path other = requests.folder("apps/Other.app");
    Path developer = requests.folder("apps/Xcode beta.app/Contents/Developer");
    Path link = Files.createSymbolicLink(requests.root.resolve("selected"), developer);
    Seatbelt backend = Seatbelt.builder().xcodeLink(link).build();
    WrapRequest request =
        requests.of(Policy.builder().confineReads().denyRead(developer.resolve("secret")));
    Evaluator selected = Requests.read(backend.render(request));
    assertThat(selected.allows(file(READ, beta + "/Contents/Frameworks/x"))).isTrue();
    assertThat(selected.allows(file("file-read-metadata", beta.getParent()))).isTrue();
    assertThat(selected.allows(file(WRITE, developer + "/x"))).isFalse();
    assertThat(selected.allows(file(READ, developer + "/secret"))).isFalse();
    assertThat(selected.allows(file(READ, other + "/x"))).isFalse();
    assertThat(backend.wrap(request).backendRules()).anyMatch(rule -> rule.path().equals(beta));

    Path planted = Files.createSymbolicLink(requests.root.resolve("Planted.app"), requests.home);
    for (Path named : List.of(other, requests.home, planted)) {
      Map<String, ?> variable = Map.of("environment", Map.of("DEVELOPER_DIR", named.toString()));
      Evaluator profile =
          Requests.read(backend.render(Requests.answering(WrapRequest.class, request, variable)));
      assertThat(profile.allows(file(READ, named.toRealPath() + "/x")))
          .isEqualTo(named.equals(other));
    }
  }

  @ParameterizedTest
  @CsvSource({
    "seatbelt.local-ports-closed, network-bind, local udp, localhost:3000",
    "seatbelt.trust-service-closed, mach-lookup, global-name, com.apple.trustd.agent"
  })
  void aPolicyAsksForAnOptionByToleratingAndNeverByRequiring(
      String gap, String operation, String fact, String value) throws Exception {
    Access access = Access.of(operation, fact, value);
    Policy.Builder policy = Policy.builder().allowHost("example.org");
    assertThat(profile(policy.require(Guarantee.OWN_SERVERS)).allows(access)).isFalse();
    policy = Policy.builder().allowHost("example.org").tolerate(Guarantee.named(gap));
    assertThat(profile(policy).allows(access)).isTrue();
    assertThat(profile(policy.require(Guarantee.NETWORK_CLOSED)).allows(access)).isFalse();
  }

  @Test
  void xcrunsCacheIsInTheTemporaryFolder() throws Exception {
    WrapRequest request = requests.of(Policy.builder());
    assertThat(new Seatbelt().wrap(request).files())
        .map(file -> new String(file.content(), request.charset()))
        .anyMatch(text -> text.contains("xcrun_db=" + request.temporaryFolder() + "/xcrun_db\n"));
  }

  @Test
  void aDenyHoldsInEverySpelling() throws Exception {
    Path work = requests.folder("spelt");
    Evaluator profile =
        profile(Policy.builder().allowWrite(work).denyRead(work.resolve("caf\u00e9")));
    for (String folder : List.of(linked(work), "/private" + linked(work))) {
      assertThat(profile.allows(file(WRITE, folder + "/cafe"))).isTrue();
      assertThat(profile.allows(file(READ, folder + "/caf\u00e9/x"))).isFalse();
      assertThat(profile.allows(file(READ, folder + "/cafe\u0301/x"))).isFalse();
    }
  }

  @Test
  void aDeniedLinkStaysInPlace() throws Exception {
    Path work = requests.folder("linked");
    Path link = Files.createSymbolicLink(work.resolve("link"), requests.folder("linked/real"));
    Evaluator profile = profile(Policy.builder().allowWrite(work).denyWrite(link));
    assertThat(profile.allows(file(UNLINK, link))).isFalse();
    assertThat(profile.allows(file(WRITE, work + "/real/x"))).isFalse();
    assertThat(profile.allows(file(UNLINK, work + "/other"))).isTrue();
  }

  @ParameterizedTest
  @CsvSource({
    "case/App, case/app/secret, spelt differently",
    "case/Keys/inner, case/keys, spelt differently",
    "home/.SSH, unrelated, spelt differently",
    "case/App, /System/Volumes/Data/Users/ann/x, never matches"
  })
  void rulesThatOnlyTheKernelWouldRelateAreRefused(String grant, String deny, String problem)
      throws Exception {
    Policy.Builder policy =
        Policy.builder()
            .confineReads()
            .allowWrite(requests.folder(grant))
            .denyWrite(requests.root.resolve(deny));
    FenceException refusal = assertThrows(FenceException.class, () -> profile(policy));
    assertThat(refusal.code()).isEqualTo(FenceException.BAD_PATH);
    assertThat(refusal.problem()).contains(problem);
  }

  @Test
  void aWriteGrantOverTheMechanismInAnotherCaseIsRefused() throws Exception {
    Path program = requests.root.resolve("tools/sandbox-exec");
    Seatbelt.Builder backend = Seatbelt.builder().programs(new Programs(program, program, program));
    Policy.Builder policy = Policy.builder().allowWrite(requests.folder("TOOLS"));
    assertThat(assertThrows(FenceException.class, () -> requests.profile(backend, policy)))
        .hasMessageContaining(program.toString());
  }

  @Test
  void confinedReadsShowOnlyTheWayToAGrant() throws Exception {
    Path work = requests.folder("deep/work");
    Evaluator profile =
        profile(
            Policy.builder()
                .confineReads()
                .allowWrite(work)
                .denyRead(Path.of("/private/var/db/secret")));
    assertThat(profile.allows(file("file-read-metadata", work.getParent()))).isTrue();
    assertThat(profile.allows(file(READ, work.getParent()))).isFalse();
    assertThat(profile.allows(file("file-read-metadata", work.resolveSibling("x")))).isFalse();
    assertThat(profile.allows(file(READ, "/"))).isTrue();
    assertThat(profile.allows(file(READ, "/private/var/db/timezone"))).isTrue();
    assertThat(profile.allows(file(READ, "/private/var/db/secret"))).isFalse();
  }

  @Test
  void aPathTooLongForAStringIsAParameter() throws Exception {
    Path deep = requests.root.resolve(("x".repeat(99) + "/").repeat(9) + "y".repeat(60));
    Profile profile = new Seatbelt().render(requests.of(Policy.builder().denyRead(deep)));
    assertThat(profile.parameters()).containsValue(deep.toString());
    assertThat(Requests.read(profile).allows(file(READ, deep))).isFalse();
  }

  @Test
  void regexRules() throws Exception {
    Path work = requests.folder("regex");
    String home = linked(requests.home);
    Evaluator profile =
        requests.profile(
            Seatbelt.builder()
                .denyReadMatching("^" + linked(work) + "/keys/.*\\.(pem|key)$")
                .denyWriteMatching("^/.*/[Mm]akefile$")
                .allowReadMatching("^" + home + "/notes-[0-9]+$")
                .allowWriteMatching("^" + home + "/\\..*$"),
            Policy.builder().confineReads().allowWrite(work));
    String real = "/private" + linked(work);
    assertThat(profile.allows(file(READ, real + "/keys/a.pem"))).isFalse();
    assertThat(profile.allows(file(UNLINK, real + "/keys/a.pem"))).isFalse();
    assertThat(profile.allows(file(UNLINK, real + "/keys"))).isFalse();
    assertThat(profile.allows(file(WRITE, real + "/keys/apem"))).isTrue();
    assertThat(profile.allows(file(WRITE, real + "/Makefile"))).isFalse();
    assertThat(profile.allows(file(READ, real + "/Makefile"))).isTrue();
    assertThat(profile.allows(file(READ, home + "/notes-12"))).isTrue();
    assertThat(profile.allows(file(WRITE, home + "/notes-12"))).isFalse();
    assertThat(profile.allows(file(READ, home + "/notes-x"))).isFalse();
    assertThat(profile.allows(file(WRITE, home + "/.tool.lock"))).isTrue();
    // The store does not exist, and reads are confined, so no region tells of it.
    assertThat(profile.allows(file(WRITE, home + "/.ssh/config"))).isFalse();
    assertThat(profile.allows(file(UNLINK, home + "/.config"))).isFalse();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "/a$",
        "^/a",
        "^a$",
        "^/a\\$",
        "^/a|/b$",
        "^/\\d$",
        "^/a{2}$",
        "^/(?i)a$",
        "^/a*?$",
        "^/[a&&b]$",
        "^/[[:alpha:]]$",
        "^/[\\w]$",
        "^/[z-a]$",
        "^/(a$",
        "^/a)$",
        "^/a\n$",
        "^/a$b$"
      })
  void aRegexThatSeatbeltMightReadDifferentlyIsRefusedWhereItIsGiven(String regex) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Seatbelt.builder().denyReadMatching(regex))
        .withMessageStartingWith("Invalid path regex \"" + regex.replace("\n", "\\u000a") + "\": ");
  }
}
