/** The backend {@code kubernetes}, which runs each launch or session in a pod. */
@NullMarked
package dev.fence4j.kubernetes;

import org.jspecify.annotations.NullMarked;
