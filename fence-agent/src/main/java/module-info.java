import org.jspecify.annotations.NullMarked;

/** Derives whole launches for coding agents. */
@NullMarked
module dev.fence4j.agent {
  requires transitive dev.fence4j;
  requires dev.fence4j.shaded.guava;
  requires dev.fence4j.shaded.jackson;
  requires java.xml;

  exports dev.fence4j.agent;
}
