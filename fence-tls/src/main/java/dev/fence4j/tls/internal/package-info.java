/** The certificate authority of one proxy, and the JDK's TLS engines for both of its sides. */
@NullMarked
package dev.fence4j.tls.internal;

import org.jspecify.annotations.NullMarked;
