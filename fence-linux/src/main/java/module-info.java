import org.jspecify.annotations.NullMarked;

/** The default backends on Linux. */
@NullMarked
module dev.fence4j.linux {
  requires transitive dev.fence4j;
  requires dev.fence4j.launcher;
  requires com.sun.jna;

  exports dev.fence4j.linux;

  provides dev.fence4j.spi.Fence with
      dev.fence4j.linux.Bubblewrap,
      dev.fence4j.linux.Landlock;
}
