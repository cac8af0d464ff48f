import org.jspecify.annotations.NullMarked;

/** Runs programs inside a boundary that the operating system enforces. */
@NullMarked
module dev.fence4j {
  requires transitive org.jspecify;
  requires dev.fence4j.shaded.guava;
  requires org.slf4j;

  exports dev.fence4j;
  exports dev.fence4j.spi;
  exports dev.fence4j.internal.host to
      dev.fence4j.agent,
      dev.fence4j.config,
      dev.fence4j.docker,
      dev.fence4j.kubernetes,
      dev.fence4j.launcher,
      dev.fence4j.linux,
      dev.fence4j.seatbelt,
      dev.fence4j.srt,
      dev.fence4j.testkit,
      dev.fence4j.tool,
      dev.fence4j.undo;
  exports dev.fence4j.internal.net to
      dev.fence4j.agent,
      dev.fence4j.config,
      dev.fence4j.launcher,
      dev.fence4j.linux,
      dev.fence4j.proxy,
      dev.fence4j.seatbelt,
      dev.fence4j.srt,
      dev.fence4j.testkit,
      dev.fence4j.tls;
  exports dev.fence4j.internal.spi to
      dev.fence4j.docker,
      dev.fence4j.kubernetes,
      dev.fence4j.launcher,
      dev.fence4j.linux,
      dev.fence4j.proxy,
      dev.fence4j.srt,
      dev.fence4j.testkit;
  exports dev.fence4j.internal.util to
      dev.fence4j.agent,
      dev.fence4j.config,
      dev.fence4j.docker,
      dev.fence4j.kubernetes,
      dev.fence4j.launcher,
      dev.fence4j.linux,
      dev.fence4j.proxy,
      dev.fence4j.seatbelt,
      dev.fence4j.srt,
      dev.fence4j.testkit,
      dev.fence4j.tls,
      dev.fence4j.tool,
      dev.fence4j.undo;

  uses dev.fence4j.spi.Egress;
  uses dev.fence4j.spi.Fence;
}
