/** Finds the files of a project that git, a shell or an editor would later run. */
@NullMarked
package dev.fence4j.internal.workspace;

import org.jspecify.annotations.NullMarked;
