package dev.fence4j.launcher.script;

import java.util.Locale;

/** The directives of the script's section {@code broker}, which {@code script.c} describes. */
public enum BrokerDirective {
  ENFORCE,
  GUARD_METADATA,
  OPEN_ALL_READS,
  OWN_TERMINALS,
  HOLD_SOCKETS,
  LOOPBACK_ONLY,
  SUPERVISOR_DECIDES,
  REPORT_REFUSED,
  REPORT_ALL,
  HIDDEN,
  READABLE,
  WRITABLE,
  BROKERED,
  PINNED,
  SHARED,
  MASKED,
  STAND_IN,
  SPARES,
  WORKSPACE,
  DISCARDED,
  READ_PATTERN,
  WRITE_PATTERN,
  MATCH,
  EXCEPT;

  final String verb = name().toLowerCase(Locale.ROOT).replace('_', '-');
}
