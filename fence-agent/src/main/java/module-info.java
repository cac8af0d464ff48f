import org.jspecify.annotations.NullMarked;

/** Derives whole launches for coding agents. */
@NullMarked
module dev.fence4j.agent {
  requires transitive dev.fence4j;
  requires com.fasterxml.jackson.databind;
  requires com.fasterxml.jackson.dataformat.toml;
  requires com.fasterxml.jackson.dataformat.yaml;
  requires java.xml;

  exports dev.fence4j.agent;
}
