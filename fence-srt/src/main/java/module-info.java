import org.jspecify.annotations.NullMarked;

/** The backend for Anthropic's sandbox-runtime. */
@NullMarked
module dev.fence4j.srt {
  requires transitive dev.fence4j;
  requires dev.fence4j.launcher;
  requires dev.fence4j.shaded.jackson;

  exports dev.fence4j.srt;

  provides dev.fence4j.spi.Fence with
      dev.fence4j.srt.Srt;
}
