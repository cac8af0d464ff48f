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
}
