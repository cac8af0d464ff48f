package dev.fence4j.seatbelt;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence4j.seatbelt.Rule.Action;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** The one place where SBPL is written. */
final class Printer {
  /** Seatbelt's reader gives up on a string near 1,023 bytes. */
  private static final int MAX_STRING_BYTES = 900;

  private final String tag;
  private final Map<String, String> parameterNames = new LinkedHashMap<>();

  private Printer(String tag) {
    this.tag = tag;
  }

  /** Every rule that logs gets the tag, which identifies the launch's messages. */
  static Profile print(List<Rule> rules, String tag) {
    Printer printer = new Printer(tag);
    StringBuilder text = new StringBuilder("(version 1)\n");
    for (Rule rule : rules) {
      if (!rule.matchesNothing()) {
        text.append("\n; ").append(rule.reason()).append('\n');
        text.append(printer.rule(rule)).append('\n');
      }
    }
    Map<String, String> parameters = new LinkedHashMap<>();
    printer.parameterNames.forEach((value, name) -> parameters.put(name, value));
    return new Profile(text.toString(), parameters);
  }

  private String rule(Rule rule) {
    StringBuilder text = new StringBuilder(rule.action() == Action.DENY ? "(deny " : "(allow ");
    text.append(String.join(" ", rule.operations()));
    for (Filter filter : rule.filters().orElse(List.of())) {
      text.append("\n  ").append(filter(filter));
    }
    if (rule.action() == Action.REPORT) {
      text.append(" (with report)");
    }
    if (rule.action() != Action.ALLOW) {
      text.append(rule.filters().isPresent() ? "\n  " : " ");
      text.append(form("with message", string(tag)));
    }
    return text.append(')').toString();
  }

  private String filter(Filter filter) {
    if (filter instanceof Filter.Text text) {
      return form(Filter.keyword(text.kind()), string(text.value()));
    }
    if (filter instanceof Filter.Regex regex) {
      return form("regex", string(regex.pattern().pattern()));
    }
    if (filter instanceof Filter.Constant constant) {
      return form(constant.keyword(), String.join(" ", constant.symbols()));
    }
    if (filter instanceof Filter.Address address) {
      String host = address.anyHost() ? "*" : "localhost";
      String port = address.port() == Filter.Address.ANY_PORT ? "*" : "" + address.port();
      String protocol = address.tcpOnly() ? " tcp" : " ip";
      return form(Filter.keyword(address.side()) + protocol, string(host + ":" + port));
    }
    if (filter instanceof Filter.UnixSocket socket) {
      return form(Filter.keyword(socket.side()) + " unix-socket", filter(socket.path()));
    }
    if (filter instanceof Filter.All all) {
      return form(
          "require-all",
          all.parts().stream().map(this::filter).collect(Collectors.joining("\n    ")));
    }
    return form("require-not", filter(((Filter.Not) filter).part()));
  }

  private static String form(String head, String rest) {
    return "(" + head + " " + rest + ")";
  }

  /** A string that Seatbelt's parser might misread is passed as a parameter instead. */
  private String string(String value) {
    if (!canInline(value)) {
      String name = parameterNames.computeIfAbsent(value, unseen -> "P" + parameterNames.size());
      return form("param", string(name));
    }
    return '"' + value.replace("\\", "\\\\").replace("\"", "\\\"") + '"';
  }

  static boolean canInline(String value) {
    return value.getBytes(UTF_8).length <= MAX_STRING_BYTES
        && value.chars().noneMatch(Character::isISOControl);
  }
}
