/** What a backend tells the supervisor: which calls to trap, and what the launch may access. */
@NullMarked
package dev.fence4j.linux.supervisor.config;

import org.jspecify.annotations.NullMarked;
