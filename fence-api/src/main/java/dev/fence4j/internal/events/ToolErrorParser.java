package dev.fence4j.internal.events;

import dev.fence4j.internal.events.ToolErrorParser.ToolError.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Recognises how shells, coreutils, git, curl, Python, Node and Java word a failed access. */
final class ToolErrorParser {
  /**
   * An error that a tool printed. The policy may or may not have caused it.
   *
   * @param target a path, which may be relative, or a host with an optional port
   * @param ofName whether a name was to be moved or removed, which does not follow a symlink
   * @param source for a copy or a move, its other path, to blame only if the target is open
   */
  record ToolError(
      Kind kind,
      String target,
      @Nullable String program,
      boolean ofName,
      @Nullable ToolError source) {
    ToolError(Kind kind, String target, @Nullable String program) {
      this(kind, target, program, false, null);
    }

    /** What the error's wording shows. */
    enum Kind {
      /** A write met a read-only mount. */
      READ_ONLY,
      /** A write failed in a way that may or may not be the fence. */
      WRITE,
      /** A read was denied. */
      READ,
      /** A file was not found, as happens where a mount hides it. */
      NOT_FOUND,
      /** The folder for a new file was not found. */
      FOLDER_NOT_FOUND,
      /** Access was denied, and the wording does not say which. */
      DENIED,
      /** A file was expected and a folder found, as at a placeholder. */
      IS_FOLDER,
      /** A host could not be resolved or reached. */
      NETWORK
    }
  }

  /** Bounds the work that one line can cause; the patterns are not all linear. */
  private static final int MAX_LINE = 2_000;

  private static final String READ_ONLY = "ead-only file system";

  private static final String NOT_FOUND = "o such file or directory";

  /** Cheap to search for, so that ordinary output meets no pattern. */
  private static final List<String> SIGNS =
      List.of(
          READ_ONLY,
          "ermission denied",
          "peration not permitted",
          "esource busy",
          "s a directory",
          NOT_FOUND,
          "Directory nonexistent",
          "AccessDeniedException",
          "resolve host",
          "ailed to connect to",
          "failed: Connection refused",
          "Failed to establish a new connection",
          "getaddrinfo",
          "UnknownHostException",
          "connect E",
          "name resolution",
          "Name or service not known",
          "Unknown host ",
          "dial tcp: lookup");

  private static final String ERROR =
      "(?<error>Read-only file system|Permission denied|Operation not permitted|(?:Device or"
          + " r|R)esource busy|Is a directory|No such file or directory|Directory nonexistent)";
  private static final String PROGRAM = "^(?<program>[^\\s:]++): (?:(?:line )?\\d++: )?";
  private static final String HOST = "(?<target>[A-Za-z0-9_.-]++)";

  /** One wording of an error, and the program that uses it, for lines that do not name one. */
  private record Form(Pattern pattern, @Nullable String program) {
    Form(String regex, @Nullable String program) {
      this(Pattern.compile(regex), program);
    }
  }

  private static final List<Form> FILE_FORMS =
      List.of(
          new Form(
              "\\[Errno \\d++\\] "
                  + ERROR
                  + ": ['\"](?<target>.+?)['\"](?: -> ['\"](?<second>.+)['\"])?$",
              "python"),
          new Form(
              "\\bE[A-Z]++: (?<error>[a-z -]++), (?<verb>\\w++) '(?<target>.+?)'(?: ->"
                  + " '(?<second>.+)')?$",
              "node"),
          new Form("FileNotFoundException: (?<target>.+) \\(" + ERROR + "\\)", "java"),
          new Form("FileSystemException: (?<target>.+?)(?: -> (?<second>.+))?: " + ERROR, "java"),
          new Form("AccessDeniedException: (?<target>.+?)(?: -> (?<second>.+))?$", "java"),
          new Form("(?<target>(?<!\\S)/\\S++) \\(" + ERROR + "\\)", "java"),
          new Form(
              PROGRAM
                  + "(?<verb>[^'\"‘]*?)['\"‘](?<target>.+?)['\"’](?: to ['\"‘](?<second>.+)['\"’]"
                  + "| for \\w++)?: "
                  + ERROR,
              null),
          new Form(
              PROGRAM
                  + "(?<verb>(?:cannot|can't|could not|unable to) (?:create|open|mkdir"
                  + "|(?:lock|write) config file) )?(?<target>.+?): "
                  + ERROR,
              null),
          new Form("(?<target>(?<!\\S)/[^\\s:]++): " + ERROR, null));

  private static final List<Form> NETWORK_FORMS =
      List.of(
          new Form("Could not resolve host(?:name|:) " + HOST, null),
          new Form("Failed to connect to " + HOST + " port (?<port>\\d++)", null),
          new Form("getaddrinfo E[A-Z_]++ " + HOST, "node"),
          new Form("connect E(?:CONNREFUSED|NETUNREACH) " + HOST + ":(?<port>\\d++)", "node"),
          new Form(
              "Connect to (?:https?://)?" + HOST + ":(?<port>\\d++) (?:\\[[^\\]]*+\\] )?failed: ",
              "java"),
          new Form("UnknownHostException: " + HOST, "java"),
          new Form("unable to resolve host address ['‘]" + HOST, null),
          new Form("Connection(?:Pool)?\\(host='" + HOST + "', port=(?<port>\\d++)", "python"),
          new Form("Failed to resolve '" + HOST, "python"),
          new Form("dial tcp: lookup " + HOST, null),
          new Form("Unknown host " + HOST, "java"),
          new Form(
              "(?<target>(?<!\\S)[\\w-]++(?:\\.[\\w-]++)++): (?:Temporary failure in name"
                  + " resolution|Name or service not known)",
              null));

  private static final Pattern NAMED = Pattern.compile(PROGRAM);
  private static final Pattern GIT_PREFIX = Pattern.compile("fatal|error|warning");
  private static final Pattern COLOUR = Pattern.compile("\u001b\\[[0-9;]*+[A-Za-z]");
  private static final Pattern WRITE_VERB =
      Pattern.compile(
          "(?i)creat|touch|mkdir|rmdir|lock|remov|unlink|mov|renam|chang|chmod|writ|sett|trunc");

  private static final Pattern NAME_VERB = Pattern.compile("mov|renam|unlink");
  private static final Pattern COPY_VERB = Pattern.compile("copy|\\b(sym)?link");

  private static final Set<String> READERS = Set.of("cat", "head", "tail", "grep", "ls", "find");

  private ToolErrorParser() {}

  /** The tool errors in plain lines, or in the strings of JSON lines. */
  static List<ToolError> in(String text) {
    List<ToolError> found = new ArrayList<>();
    if (hasSign(text)) {
      text.lines().filter(ToolErrorParser::hasSign).forEach(line -> read(line, found));
    }
    return found;
  }

  private static boolean hasSign(String text) {
    for (String sign : SIGNS) {
      if (text.contains(sign)) {
        return true;
      }
    }
    return false;
  }

  private static void read(String line, List<ToolError> found) {
    if (JsonStrings.looksLikeJson(line)) {
      JsonStrings.in(line).forEach(string -> found.addAll(in(string)));
    } else if (line.length() <= MAX_LINE) {
      String plain = COLOUR.matcher(line).replaceAll("").strip();
      if (!readFile(plain, found)) {
        readNetwork(plain, found);
      }
    }
  }

  private static boolean readFile(String line, List<ToolError> found) {
    for (Form form : FILE_FORMS) {
      Matcher match = form.pattern().matcher(line);
      if (match.find()) {
        String program = program(form, line);
        Kind kind = kind(group(match, "error"), group(match, "verb"), program);
        String second = group(match, "second");
        String first = match.group("target");
        if (second.isEmpty() || kind == Kind.NOT_FOUND) {
          boolean ofName = NAME_VERB.matcher(group(match, "verb")).find();
          found.add(new ToolError(kind, first, program, ofName, null));
        } else {
          // A copy or a link only reads its source, where a move changes it.
          boolean moves = !COPY_VERB.matcher(group(match, "verb")).find();
          ToolError source =
              new ToolError(moves ? Kind.WRITE : Kind.READ, first, program, moves, null);
          found.add(new ToolError(Kind.WRITE, second, program, moves, source));
        }
        return true;
      }
    }
    return false;
  }

  private static Kind kind(String error, String verb, @Nullable String program) {
    boolean writing = WRITE_VERB.matcher(verb).find();
    boolean reading =
        !writing
            && program != null
            && (READERS.contains(program)
                || verb.contains("cannot open")
                || verb.contains("access"));
    if (error.contains(NOT_FOUND) || error.contains("nonexistent")) {
      return verb.contains("creat") || verb.contains("touch")
          ? Kind.FOLDER_NOT_FOUND
          : Kind.NOT_FOUND;
    }
    if (error.contains(READ_ONLY)) {
      return Kind.READ_ONLY;
    }
    if (reading) {
      return Kind.READ;
    }
    if (error.contains("directory")) {
      return Kind.IS_FOLDER;
    }
    return error.contains("busy") || writing ? Kind.WRITE : Kind.DENIED;
  }

  private static void readNetwork(String line, List<ToolError> found) {
    for (Form form : NETWORK_FORMS) {
      Matcher match = form.pattern().matcher(line);
      if (match.find()) {
        String port = group(match, "port");
        String target = match.group("target") + (port.isEmpty() ? "" : ":" + port);
        found.add(new ToolError(Kind.NETWORK, target, program(form, line)));
        return;
      }
    }
  }

  private static @Nullable String program(Form form, String line) {
    Matcher named = NAMED.matcher(line);
    if (form.program() != null || !named.find()) {
      return form.program();
    }
    String name = named.group("program");
    return GIT_PREFIX.matcher(name).matches() ? "git" : name.substring(name.lastIndexOf('/') + 1);
  }

  /** A group's text; empty if it did not take part, or this form has no such group. */
  private static String group(Matcher match, String name) {
    String text = match.pattern().pattern().contains("(?<" + name + ">") ? match.group(name) : null;
    return text == null ? "" : text;
  }
}
