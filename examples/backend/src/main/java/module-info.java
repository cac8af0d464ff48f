import org.jspecify.annotations.NullMarked;

/** A backend that can see only what Fence exports to everyone. */
@NullMarked
module dev.fence4j.examples.backend {
  requires dev.fence4j;

  provides dev.fence4j.spi.Fence with
      dev.fence4j.examples.backend.PlainBwrap;
}
