/** Makes, watches and deletes pods, through fabric8. */
@NullMarked
package dev.fence4j.kubernetes.internal.cluster;

import org.jspecify.annotations.NullMarked;
