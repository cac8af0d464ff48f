/** Fence's tools for LangChain4j. */
@NullMarked
package dev.fence4j.langchain4j;

import org.jspecify.annotations.NullMarked;
