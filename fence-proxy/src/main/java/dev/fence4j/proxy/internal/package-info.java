/** Entry points that the JDK needs to be public. Not exported. */
@NullMarked
package dev.fence4j.proxy.internal;

import org.jspecify.annotations.NullMarked;
