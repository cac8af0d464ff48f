import org.jspecify.annotations.NullMarked;

/** Fence's launcher, for its own backends. */
@NullMarked
module dev.fence4j.launcher {
  requires transitive dev.fence4j;

  exports dev.fence4j.launcher to
      dev.fence4j.linux,
      dev.fence4j.srt,
      dev.fence4j.docker,
      dev.fence4j.kubernetes;
  exports dev.fence4j.launcher.script to
      dev.fence4j.linux,
      dev.fence4j.srt,
      dev.fence4j.docker,
      dev.fence4j.kubernetes;
  exports dev.fence4j.launcher.limits to
      dev.fence4j.linux,
      dev.fence4j.srt,
      dev.fence4j.docker,
      dev.fence4j.kubernetes;
  exports dev.fence4j.launcher.plan to
      dev.fence4j.linux,
      dev.fence4j.srt,
      dev.fence4j.docker,
      dev.fence4j.kubernetes;
  exports dev.fence4j.launcher.kernel to
      dev.fence4j.linux,
      dev.fence4j.srt,
      dev.fence4j.docker,
      dev.fence4j.kubernetes;
  exports dev.fence4j.launcher.container to
      dev.fence4j.docker,
      dev.fence4j.kubernetes;
}
