import org.jspecify.annotations.NullMarked;

/** The default backend on macOS. */
@NullMarked
module dev.fence4j.seatbelt {
  requires transitive dev.fence4j;
  requires dev.fence4j.shaded.jackson;

  exports dev.fence4j.seatbelt;

  provides dev.fence4j.spi.Fence with
      dev.fence4j.seatbelt.Seatbelt;
}
