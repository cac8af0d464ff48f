package dev.fence4j.seatbelt.sbpl;

import dev.fence4j.seatbelt.sbpl.Reader.Quoted;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Decides accesses from a profile's text, as Seatbelt is reported to. It shares no code with the
 * renderer. As on a Mac, one unknown name fails the profile; the known ones are those that shipping
 * tools use.
 */
public final class Evaluator {
  /** The two readings of which rule wins. */
  public enum Model {
    LAST_MATCH,
    /** The exact operation first, then its families, then the default; the last match in each. */
    SPECIFIC_FIRST
  }

  /**
   * One access. Its facts are named as filters name them: {@code path}, {@code global-name}, {@code
   * remote ip}, {@code vnode-type} and so on.
   */
  public record Access(String operation, Map<String, String> facts) {
    public static Access of(String operation, String fact, Object value) {
      return new Access(operation, Map.of(fact, value.toString()));
    }

    public static Access file(String operation, Object path) {
      return of(operation, "path", path);
    }

    boolean has(String fact, Predicate<String> test) {
      return facts.containsKey(fact) && test.test(facts.get(fact));
    }
  }

  /** A rule as it was read. */
  public record Statement(
      boolean allow, List<String> operations, Predicate<Access> filter, List<String> modifiers) {}

  private static final Set<String> OPERATIONS =
      Set.of(
          """
          default process-exec process-fork process-info* signal mach-priv-task-port mach-lookup
          sysctl-read sysctl-write user-preference-read iokit-open iokit-get-properties
          ipc-posix-sem ipc-posix-shm system-socket system-fcntl pseudo-tty file-map-executable
          distributed-notification-post network-bind network-inbound network-outbound network*
          file-ioctl file-read* file-read-data file-read-metadata file-write* file-write-data
          file-write-create file-write-unlink\
          """
              .split("\\s+"));
  private static final Pattern ADDRESS = Pattern.compile("(localhost|\\*):([1-9]\\d*|\\*)");

  private final Map<String, String> parameters;
  private final List<Statement> statements = new ArrayList<>();

  public Evaluator(String profile, Map<String, String> parameters) {
    this.parameters = parameters;
    List<Object> forms = Reader.forms(profile);
    check(forms.get(0).equals(List.of("version", "1")), forms.get(0));
    forms.stream().skip(1).forEach(form -> read((List<?>) form));
  }

  public List<Statement> statements() {
    return statements;
  }

  /** The verdict, on which both models must agree. */
  public boolean allows(Access access) {
    boolean allowed = allows(Model.LAST_MATCH, access);
    if (allowed != allows(Model.SPECIFIC_FIRST, access)) {
      throw new AssertionError("The models disagree on " + access);
    }
    return allowed;
  }

  public boolean allows(Model model, Access access) {
    List<String> names = new ArrayList<>(List.of(access.operation()));
    for (String name = access.operation(); !name.isEmpty(); ) {
      names.add(name + "*");
      name = name.substring(0, Math.max(0, name.lastIndexOf('-')));
    }
    names.add("default");
    for (List<String> tier :
        model == Model.LAST_MATCH ? List.of(names) : names.stream().map(List::of).toList()) {
      for (int i = statements.size() - 1; i >= 0; i--) {
        Statement rule = statements.get(i);
        if (rule.operations().stream().anyMatch(tier::contains) && rule.filter().test(access)) {
          return rule.allow();
        }
      }
    }
    throw new IllegalArgumentException("The profile has no default");
  }

  private void read(List<?> form) {
    check(Set.of("allow", "deny").contains(form.get(0)), form);
    List<String> operations = new ArrayList<>();
    List<String> modifiers = new ArrayList<>();
    List<Predicate<Access>> filters = new ArrayList<>();
    for (Object part : form.subList(1, form.size())) {
      if (!(part instanceof List<?> list)) {
        check(OPERATIONS.contains(part) && filters.isEmpty(), part);
        operations.add((String) part);
      } else if (list.get(0).equals("with")) {
        check(Set.of("message", "report", "no-log").contains(list.get(1)), list);
        modifiers.add(list.size() == 2 ? (String) list.get(1) : "message " + string(list.get(2)));
      } else {
        filters.add(filter(list));
      }
    }
    check(!operations.isEmpty(), form);
    Predicate<Access> any = filters.stream().reduce(Predicate::or).orElse(access -> true);
    statements.add(new Statement(form.get(0).equals("allow"), operations, any, modifiers));
  }

  private Predicate<Access> filter(List<?> form) {
    String name = (String) form.get(0);
    List<?> rest = form.subList(1, form.size());
    Stream<Predicate<Access>> parts = rest.stream().map(part -> filter((List<?>) part));
    return switch (name) {
      case "require-all" -> parts.reduce(Predicate::and).orElseThrow();
      case "require-any" -> parts.reduce(Predicate::or).orElseThrow();
      case "require-not" -> filter((List<?>) only(rest)).negate();
      case "literal", "path" -> fact("path", string(only(rest))::equals);
      case "subpath" -> subpath(string(only(rest)));
      case "regex" -> fact("path", Pattern.compile(string(only(rest))).asPredicate());
      case "extension",
          "global-name",
          "sysctl-name",
          "iokit-registry-entry-class",
          "iokit-user-client-class" ->
          fact(name, string(only(rest))::equals);
      case "sysctl-name-prefix" -> fact("sysctl-name", n -> n.startsWith(string(only(rest))));
      case "ioctl-command" -> {
        // Not every release has names for these.
        check(rest.stream().allMatch(command -> command.toString().matches("\\d+")), form);
        yield fact(name, rest::contains);
      }
      case "target", "vnode-type", "socket-domain", "socket-protocol", "fcntl-command" ->
          fact(name, rest::contains);
      case "local", "remote" -> endpoint(name, rest);
      default -> throw new IllegalArgumentException("Unknown filter " + form);
    };
  }

  private static Predicate<Access> subpath(String folder) {
    check(folder.equals("/") || (folder.startsWith("/") && !folder.endsWith("/")), folder);
    String inside = folder.equals("/") ? folder : folder + "/";
    return fact("path", path -> path.equals(folder) || path.startsWith(inside));
  }

  /** The facts are "remote tcp" or "remote udp" with host:port, or "remote unix-socket". */
  private Predicate<Access> endpoint(String side, List<?> rest) {
    check(rest.size() == 2 && Set.of("ip", "tcp", "unix-socket").contains(rest.get(0)), rest);
    if (rest.get(0).equals("unix-socket")) {
      Predicate<Access> path = filter((List<?>) rest.get(1));
      return fact(side + " unix-socket", socket -> path.test(Access.file("", socket)));
    }
    String wanted = string(rest.get(1));
    check(ADDRESS.matcher(wanted).matches(), wanted);
    Predicate<String> address = Pattern.compile(wanted.replace("*", ".+")).asMatchPredicate();
    Predicate<Access> tcp = fact(side + " tcp", address);
    return rest.get(0).equals("tcp") ? tcp : tcp.or(fact(side + " udp", address));
  }

  private static Predicate<Access> fact(String name, Predicate<String> test) {
    return access -> access.has(name, test);
  }

  private String string(Object form) {
    if (form instanceof Quoted quoted) {
      return quoted.text();
    }
    List<?> call = (List<?>) form;
    check(call.get(0).equals("param") && parameters.containsKey(string(call.get(1))), form);
    return parameters.get(string(call.get(1)));
  }

  private static Object only(List<?> arguments) {
    check(arguments.size() == 1, arguments);
    return arguments.get(0);
  }

  private static void check(boolean valid, Object form) {
    if (!valid) {
      throw new IllegalArgumentException("Seatbelt is not known to take " + form);
    }
  }
}
