package dev.fence4j.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import org.junit.jupiter.api.Test;

class ProxyAloneTest {
  @Test
  void oneHostIsReachedAndTheOtherIsRefused() throws Exception {
    ByteArrayOutputStream output = new ByteArrayOutputStream();

    ProxyAlone.run(new PrintStream(output, true, UTF_8));

    assertThat(output.toString(UTF_8).replaceAll("localhost:[0-9]+", "localhost:PORT").lines())
        .containsExactly(
            "200 hello",
            "403 Fence refused unlisted.test:80: not on the allow list",
            "eu.ads.test would be REFUSED: deny *.ads.test",
            "allowed connect localhost:PORT [PROXY]",
            "refused connect unlisted.test:80 [PROXY]");
  }
}
