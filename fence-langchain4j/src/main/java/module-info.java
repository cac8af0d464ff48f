import org.jspecify.annotations.NullMarked;

/** Fence's tools for LangChain4j. */
@NullMarked
@SuppressWarnings("requires-transitive-automatic") // The framework declares no module.
module dev.fence4j.langchain4j {
  requires transitive dev.fence4j.tool;
  requires transitive langchain4j;
  requires langchain4j.core;

  exports dev.fence4j.langchain4j;
}
