/** Reads the user's tool settings, and removes the secrets from them. */
@NullMarked
package dev.fence4j.agent.internal.settings;

import org.jspecify.annotations.NullMarked;
