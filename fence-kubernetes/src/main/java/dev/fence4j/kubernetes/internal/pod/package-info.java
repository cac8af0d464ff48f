/** Keeps one pod for a launch or a session, and gives its command server a socket on the host. */
@NullMarked
package dev.fence4j.kubernetes.internal.pod;

import org.jspecify.annotations.NullMarked;
