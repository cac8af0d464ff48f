/** The store on disk: contents, records, locks and pruning. */
@NullMarked
package dev.fence4j.undo.internal.store;

import org.jspecify.annotations.NullMarked;
