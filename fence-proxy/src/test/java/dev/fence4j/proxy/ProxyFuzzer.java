package dev.fence4j.proxy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Jazzer's target, run by the profile {@code fuzz}. An input is a request, a marker and a response.
 */
public final class ProxyFuzzer {
  private static final String MARKER = "~~";
  private static Gauntlet gauntlet;

  private ProxyFuzzer() {}

  /** Writes the seed inputs into a folder. */
  public static void main(String[] args) throws IOException {
    List<String> seeds = new ArrayList<>(Gauntlet.SETTINGS);
    seeds.addAll(KeyChecks.SEEDS);
    Gauntlet.REQUESTS.forEach(
        request -> Gauntlet.RESPONSES.forEach(response -> seeds.add(request + MARKER + response)));
    Path corpus = Files.createDirectories(Path.of(args[0]));
    for (int i = 0; i < seeds.size(); i++) {
      Files.writeString(corpus.resolve("seed-" + i), seeds.get(i), ISO_8859_1);
    }
  }

  public static void fuzzerInitialize() throws IOException {
    gauntlet = new Gauntlet();
  }

  public static void fuzzerTestOneInput(byte[] input) throws IOException {
    String text = new String(input, ISO_8859_1);
    int marker = text.indexOf(MARKER);
    if (marker < 0) {
      Gauntlet.settingsAccepting(text);
      KeyChecks.check(text, 1 + text.length() % 7);
      gauntlet.play(input, new byte[0]);
    } else {
      gauntlet.play(
          Arrays.copyOf(input, marker),
          Arrays.copyOfRange(input, marker + MARKER.length(), input.length));
    }
  }

  public static void fuzzerTearDown() throws IOException {
    gauntlet.close();
  }
}
