package dev.fence4j.config;

/** One entry's text is wrong. {@link Value#as} adds the file, the line and the key. */
final class Malformed extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final String description;
  private final String remedy;

  Malformed(String description, String remedy) {
    super(description, null, false, false);
    this.description = description;
    this.remedy = remedy;
  }

  /** The core words its refusals as {@code Invalid thing "entry": remedy}. */
  static Malformed from(IllegalArgumentException refusal) {
    String message = String.valueOf(refusal.getMessage());
    int split = message.lastIndexOf("\": ");
    return split < 0
        ? new Malformed(message, "correct the entry")
        : new Malformed(
            Character.toLowerCase(message.charAt(0)) + message.substring(1, split + 1),
            message.substring(split + 3).replace("allowAllNetwork()", "\"mode\": \"enforce-fs\""));
  }

  String description() {
    return description;
  }

  String remedy() {
    return remedy;
  }
}
