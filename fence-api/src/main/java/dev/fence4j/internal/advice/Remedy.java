package dev.fence4j.internal.advice;

/** One change to a launch that would allow what was refused. */
public record Remedy(String kind, String value) {
  public static final String HOST = "host";
  public static final String READ = "read";
  public static final String WRITE = "write";
  public static final String WORKSPACE = "workspace";
  public static final String PRIVATE_HOME = "private-home";
  public static final String TOOLCHAIN = "toolchain";
}
