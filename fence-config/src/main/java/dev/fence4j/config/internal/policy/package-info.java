/** The format of a policy file. */
@NullMarked
package dev.fence4j.config.internal.policy;

import org.jspecify.annotations.NullMarked;
