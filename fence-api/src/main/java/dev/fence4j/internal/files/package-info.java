/** What a policy's file rules mean. It reads the file system and never changes it. */
@NullMarked
package dev.fence4j.internal.files;

import org.jspecify.annotations.NullMarked;
