import org.jspecify.annotations.NullMarked;

/** A sandboxed shell and file tools for a model. */
@NullMarked
module dev.fence4j.tool {
  requires transitive dev.fence4j.all;
  requires transitive dev.fence4j.agent;
  requires transitive dev.fence4j.undo;
  requires dev.fence4j.shaded.jackson;

  exports dev.fence4j.tool;
}
