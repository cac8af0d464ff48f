/**
 * Turns what the supervisor saw into events. It never answers a call, so nothing here can widen
 * what a launch may do.
 */
@NullMarked
package dev.fence4j.linux.supervisor.report;

import org.jspecify.annotations.NullMarked;
