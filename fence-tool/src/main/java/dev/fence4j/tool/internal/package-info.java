/** Carries out the calls of one conversation, in its session. */
@NullMarked
package dev.fence4j.tool.internal;

import org.jspecify.annotations.NullMarked;
