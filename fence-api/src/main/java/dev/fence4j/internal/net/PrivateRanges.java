package dev.fence4j.internal.net;

import dev.fence4j.internal.util.Text;
import java.util.List;

/** The networks that an allowed name must not lead into, whichever proxy resolves it. */
public final class PrivateRanges {
  public static final List<String> ALL =
      Text.words(
          """
          10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 100.64.0.0/10 192.0.0.0/24 198.18.0.0/15
          240.0.0.0/4 fc00::/7 fec0::/10 64:ff9b:1::/48
          """);

  private PrivateRanges() {}
}
