/** Everything that Fence leaves on disk while it runs, and its removal, also after a crash. */
@NullMarked
package dev.fence4j.internal.state;

import org.jspecify.annotations.NullMarked;
