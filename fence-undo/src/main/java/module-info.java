import org.jspecify.annotations.NullMarked;

/** Checkpoints of a folder: what a launch changed in it, and putting that back. */
@NullMarked
module dev.fence4j.undo {
  requires transitive dev.fence4j;
  requires io.github.javadiffutils;

  exports dev.fence4j.undo;
}
