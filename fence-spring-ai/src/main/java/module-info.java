import org.jspecify.annotations.NullMarked;

/** Fence's tools for Spring AI. */
@NullMarked
@SuppressWarnings("requires-transitive-automatic") // The framework declares no module.
module dev.fence4j.springai {
  requires transitive dev.fence4j.tool;
  requires transitive spring.ai.model;

  exports dev.fence4j.springai;
}
