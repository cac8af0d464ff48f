/** A lane's worktree and branches, the comparison of its refs, and the signing of its commits. */
@NullMarked
package dev.fence4j.agent.internal.git;

import org.jspecify.annotations.NullMarked;
