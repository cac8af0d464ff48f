/**
 * What people write and what they audit: {@link dev.fence4j.config.PolicyFile}, {@link
 * dev.fence4j.config.Layers} and {@link dev.fence4j.config.RunRecord}.
 */
@NullMarked
package dev.fence4j.config;

import org.jspecify.annotations.NullMarked;
