package dev.fence4j.internal.host;

import dev.fence4j.spi.WrapRequest;

/** What the core also tells the backends of Fence's own. */
public interface ExtendedRequest extends WrapRequest {
  /** Where the command's git would find its settings with no boundary. */
  GitLocations gitLocations();

  static GitLocations gitLocationsOf(WrapRequest request) {
    return request instanceof ExtendedRequest own
        ? own.gitLocations()
        : GitLocations.of(request.environment(), request.environment());
  }
}
