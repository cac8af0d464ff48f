/** Resolves a policy to verdicts on real paths. */
@NullMarked
package dev.fence4j.internal.policy;

import org.jspecify.annotations.NullMarked;
