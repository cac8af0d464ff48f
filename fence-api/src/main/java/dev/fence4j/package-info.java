/** What a host application uses. Start at {@code Sandbox} and {@code Policy}. */
@NullMarked
package dev.fence4j;

import org.jspecify.annotations.NullMarked;
