package dev.fence4j;

import dev.fence4j.spi.Fence;
import java.util.Set;

/** The backend for one launch, its evidence, and the needs that it leaves unmet with consent. */
record Choice(Fence fence, Check check, Set<Guarantee> gaps) {}
