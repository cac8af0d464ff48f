/** Jackson under Fence's own package names. It is no part of Fence's API. */
@SuppressWarnings("module") // The modules that it names are built later.
module dev.fence4j.shaded.jackson {
  requires java.logging;

  exports dev.fence4j.shaded.jackson.core to
      dev.fence4j.agent,
      dev.fence4j.config,
      dev.fence4j.seatbelt,
      dev.fence4j.srt,
      dev.fence4j.tool;
  exports dev.fence4j.shaded.jackson.core.exc to
      dev.fence4j.config;
  exports dev.fence4j.shaded.jackson.core.io to
      dev.fence4j.config;
  exports dev.fence4j.shaded.jackson.core.json to
      dev.fence4j.agent,
      dev.fence4j.config;
  exports dev.fence4j.shaded.jackson.core.util to
      dev.fence4j.agent,
      dev.fence4j.config,
      dev.fence4j.srt;
  exports dev.fence4j.shaded.jackson.databind to
      dev.fence4j.agent,
      dev.fence4j.config,
      dev.fence4j.seatbelt,
      dev.fence4j.srt,
      dev.fence4j.tool;
  exports dev.fence4j.shaded.jackson.databind.json to
      dev.fence4j.agent;
  exports dev.fence4j.shaded.jackson.databind.node to
      dev.fence4j.agent,
      dev.fence4j.seatbelt,
      dev.fence4j.tool;
  exports dev.fence4j.shaded.jackson.dataformat.toml to
      dev.fence4j.agent;
  exports dev.fence4j.shaded.jackson.dataformat.yaml to
      dev.fence4j.agent;
}
