package dev.fence4j.config.internal.json;

/** One entry's text is wrong. {@link Value#as} adds the file, the line and the key. */
public final class Malformed extends RuntimeException {
  private static final long serialVersionUID = 1L;

  final String description;
  final String remedy;

  public Malformed(String description, String remedy) {
    super(description, null, false, false);
    this.description = description;
    this.remedy = remedy;
  }

  /** Converts one of fence-api's errors, which read {@code Invalid thing "entry": remedy}. */
  public static Malformed from(IllegalArgumentException refusal) {
    String message = String.valueOf(refusal.getMessage());
    int split = message.lastIndexOf("\": ");
    return split < 0
        ? new Malformed(message, "correct the entry")
        : new Malformed(
            Character.toLowerCase(message.charAt(0)) + message.substring(1, split + 1),
            message.substring(split + 3).replace("allowAllNetwork()", "\"mode\": \"enforce-fs\""));
  }
}
