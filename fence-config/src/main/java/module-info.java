import org.jspecify.annotations.NullMarked;

/** Policy files, the machine and project layers, and the run record. */
@NullMarked
module dev.fence4j.config {
  requires transitive dev.fence4j;
  requires dev.fence4j.shaded.jackson;

  exports dev.fence4j.config;
}
