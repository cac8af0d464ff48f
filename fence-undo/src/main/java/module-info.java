import org.jspecify.annotations.NullMarked;

/** Checkpoints of a folder: what a launch changed in it, and putting that back. */
@NullMarked
module dev.fence4j.undo {
  requires transitive dev.fence4j;
  requires io.github.javadiffutils;

  exports dev.fence4j.undo;
  exports dev.fence4j.undo.internal.folder to
      dev.fence4j.kubernetes;
  exports dev.fence4j.undo.internal.grants to
      dev.fence4j.tool;
  exports dev.fence4j.undo.internal.tree to
      dev.fence4j.kubernetes;
}
