package dev.fence4j.internal.boundary;

import dev.fence4j.FenceException;
import dev.fence4j.Guarantee;
import dev.fence4j.Policy;
import dev.fence4j.internal.spi.ProxyProvider;
import dev.fence4j.spi.Fence;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * A boundary and the backend that was chosen for it.
 *
 * @param gaps the guarantees that the boundary needs, the backend lacks and the policy tolerates
 * @param proxy empty unless the boundary gets Fence's proxy
 * @param proxyOnlyNamesHosts whether the launch has no hosts, and works as well without that proxy
 */
public record SelectedBackend(
    BoundarySpec spec,
    Fence fence,
    BackendCheck check,
    Set<Guarantee> gaps,
    Optional<ProxyProvider> proxy,
    boolean proxyOnlyNamesHosts) {
  public SelectedBackend(
      BoundarySpec spec,
      Fence fence,
      BackendCheck check,
      Set<Guarantee> gaps,
      Optional<ProxyProvider> proxy) {
    this(spec, fence, check, gaps, proxy, false);
  }

  /** For a launch with no hosts, whose proxy is only to name those that it refuses. */
  public SelectedBackend withNamingProxy(ProxyProvider provider) {
    return new SelectedBackend(spec, fence, check, gaps, Optional.of(provider), true);
  }

  /**
   * Throws unless the backend keeps something that only a later step needs, or the policy tolerates
   * that gap.
   */
  public void require(Guarantee needed, String step) throws FenceException {
    Policy policy = spec.policy();
    boolean isOff = !fence.enforces() && check.guarantees().isEmpty();
    if (!isOff && !check.guarantees().contains(needed) && !policy.tolerated().contains(needed)) {
      throw new FenceException(
          FenceException.GUARANTEE_MISSING,
          "The backend %s does not keep what %s needs: %s.".formatted(fence.id(), step, needed),
          fence.remedy(needed, check.mechanism()).map(remedy -> remedy + " ").orElse("")
              + "Choose another backend, or change the policy.",
          null,
          List.of(needed));
    }
  }
}
