package dev.fence4j.internal.util;

import java.util.ArrayList;
import java.util.List;

/** Certificates in PEM files, each handled as its Base64 text on one line. */
public final class Pem {
  /** Where Debian, Red Hat, SUSE, and Alpine or macOS keep the system's roots. */
  public static final List<String> SYSTEM_FILES =
      List.of(
          "/etc/ssl/certs/ca-certificates.crt",
          "/etc/pki/tls/certs/ca-bundle.crt",
          "/etc/ssl/ca-bundle.pem",
          "/etc/ssl/cert.pem");

  private static final String BEGIN = "-----BEGIN CERTIFICATE-----";
  private static final String END = "-----END CERTIFICATE-----";
  private static final int LINE = 64;

  private Pem() {}

  /** The certificates alone: such a file may hold a private key too. */
  public static List<String> certificatesIn(String text) {
    List<String> all = new ArrayList<>();
    StringBuilder current = null;
    for (String line : text.lines().map(String::strip).toList()) {
      if (line.endsWith(BEGIN)) {
        current = new StringBuilder();
      } else if (current != null && line.startsWith("-----")) {
        if (line.equals(END)) {
          all.add(current.toString());
        }
        current = null;
      } else if (current != null) {
        current.append(line);
      }
    }
    return all.stream().distinct().toList();
  }

  public static String block(String certificate) {
    StringBuilder block = new StringBuilder(BEGIN).append('\n');
    for (int at = 0; at < certificate.length(); at += LINE) {
      block.append(certificate, at, Math.min(at + LINE, certificate.length())).append('\n');
    }
    return block.append(END).append('\n').toString();
  }
}
