package dev.fence4j.srt;

/** Which of srt's mechanisms a launch is rendered for. */
enum Platform {
  LINUX,
  MACOS,
  UNSUPPORTED;

  static Platform current() {
    String name = System.getProperty("os.name", "");
    return name.equals("Linux") ? LINUX : name.startsWith("Mac") ? MACOS : UNSUPPORTED;
  }
}
