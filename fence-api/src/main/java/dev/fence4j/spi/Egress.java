package dev.fence4j.spi;

/**
 * The settings of the allow-list proxy, for {@code Sandbox.Builder.egress}. Get one from {@code
 * AllowListProxy.Builder.toEgress} in {@code fence-proxy}, which alone implements this.
 */
public interface Egress {}
