/**
 * Keeps a workspace's repositories safe for the user's own git. It answers the broker's questions
 * during a launch, and afterwards disarms what the backend could not prevent.
 */
@NullMarked
package dev.fence4j.internal.git;

import org.jspecify.annotations.NullMarked;
