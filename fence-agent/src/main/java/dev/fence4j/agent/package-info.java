/**
 * Unattended agents: a {@link dev.fence4j.agent.Run} derives each launch from a policy, a command
 * and some {@link dev.fence4j.agent.Part}s.
 */
@NullMarked
package dev.fence4j.agent;

import org.jspecify.annotations.NullMarked;
