package dev.fence4j.internal.net;

/** How the rule of a {@code request} or {@code inspect} event starts, so that advice can tell. */
public final class HttpRefusals {
  public static final String NO_RULE = "no request rule matches";
  public static final String OWN_KEY = "a credential of the command's own";
  public static final String UNNAMED_HEADER = "the stand-in was not swapped";
  public static final String DISTRUSTED = "the client did not accept Fence's certificate";
  public static final String NO_REQUEST = "the client left after the handshake, with no request";
  public static final String ONLY_HTTP_2 = "the client speaks only HTTP/2";
  public static final String NOT_HTTP =
      "only HTTP/1.x passes to a host with a key or a request rule";

  private HttpRefusals() {}
}
