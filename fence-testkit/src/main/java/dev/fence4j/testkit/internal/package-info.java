/** For the tests of Fence's own backends. Not exported. */
@NullMarked
package dev.fence4j.testkit.internal;

import org.jspecify.annotations.NullMarked;
