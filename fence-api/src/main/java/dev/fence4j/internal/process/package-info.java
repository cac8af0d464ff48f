/** One command's process: its start, streams, timeout and end. It knows nothing of policies. */
@NullMarked
package dev.fence4j.internal.process;

import org.jspecify.annotations.NullMarked;
