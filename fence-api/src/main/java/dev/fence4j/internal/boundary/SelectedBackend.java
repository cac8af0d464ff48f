package dev.fence4j.internal.boundary;

import dev.fence4j.Guarantee;
import dev.fence4j.internal.spi.ProxyProvider;
import dev.fence4j.spi.Fence;
import java.util.Optional;
import java.util.Set;

/**
 * A boundary and the backend that was chosen for it.
 *
 * @param gaps the guarantees that the boundary needs, the backend lacks and the policy tolerates
 * @param proxy empty unless the boundary needs Fence's proxy
 */
public record SelectedBackend(
    BoundarySpec spec,
    Fence fence,
    BackendCheck check,
    Set<Guarantee> gaps,
    Optional<ProxyProvider> proxy) {}
