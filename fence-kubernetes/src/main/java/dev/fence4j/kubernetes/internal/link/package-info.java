/** Many connections over the one stream between the JVM and a pod. */
@NullMarked
package dev.fence4j.kubernetes.internal.link;

import org.jspecify.annotations.NullMarked;
