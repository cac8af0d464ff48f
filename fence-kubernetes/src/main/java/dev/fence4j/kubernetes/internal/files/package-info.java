/** Copies a launch's files into a pod, and judges and writes what comes back. */
@NullMarked
package dev.fence4j.kubernetes.internal.files;

import org.jspecify.annotations.NullMarked;
