import org.jspecify.annotations.NullMarked;

/** The contract that every backend passes, and a fake backend for hosts' tests. */
@NullMarked
module dev.fence4j.testkit {
  requires transitive dev.fence4j;
  requires transitive org.junit.jupiter.api;
  requires org.junit.jupiter.params;
  requires jdk.httpserver;

  exports dev.fence4j.testkit;

  opens dev.fence4j.testkit to
      org.junit.platform.commons;

  uses dev.fence4j.spi.Egress;
}
