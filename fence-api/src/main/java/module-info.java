import org.jspecify.annotations.NullMarked;

/** Runs programs inside a boundary that the operating system enforces. */
@NullMarked
module dev.fence4j {
  requires transitive org.jspecify;
  requires dev.fence4j.shaded.guava;

  exports dev.fence4j;
  exports dev.fence4j.spi;
  exports dev.fence4j.internal to
      dev.fence4j.agent,
      dev.fence4j.config,
      dev.fence4j.docker,
      dev.fence4j.linux,
      dev.fence4j.proxy,
      dev.fence4j.seatbelt,
      dev.fence4j.srt;
  exports dev.fence4j.internal.state to
      dev.fence4j.agent,
      dev.fence4j.linux;
  exports dev.fence4j.internal.files to
      dev.fence4j.agent,
      dev.fence4j.docker;

  uses dev.fence4j.spi.Egress;
  uses dev.fence4j.spi.Fence;
}
