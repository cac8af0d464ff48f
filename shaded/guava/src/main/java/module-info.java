/** Guava under Fence's own package names. It is no part of Fence's API. */
@SuppressWarnings("module") // The modules that it names are built later.
module dev.fence4j.shaded.guava {
  requires java.logging;

  exports dev.fence4j.shaded.guava.base to
      dev.fence4j,
      dev.fence4j.proxy;
  exports dev.fence4j.shaded.guava.net to
      dev.fence4j,
      dev.fence4j.proxy;
  exports dev.fence4j.shaded.guava.escape to
      dev.fence4j.agent;
  exports dev.fence4j.shaded.guava.hash to
      dev.fence4j;
  exports dev.fence4j.shaded.guava.util.concurrent to
      dev.fence4j;
  exports dev.fence4j.shaded.guava.xml to
      dev.fence4j.agent;
}
