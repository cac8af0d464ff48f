/** What a run's parts build a launch with: its policy, folders and clean-up steps. */
@NullMarked
package dev.fence4j.agent.internal.launch;

import org.jspecify.annotations.NullMarked;
