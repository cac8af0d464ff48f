/**
 * Policy files, the layers that apply them, and the record of a launch: {@link
 * dev.fence4j.config.PolicyFile}, {@link dev.fence4j.config.Layers} and {@link
 * dev.fence4j.config.RunRecord}.
 */
@NullMarked
package dev.fence4j.config;

import org.jspecify.annotations.NullMarked;
