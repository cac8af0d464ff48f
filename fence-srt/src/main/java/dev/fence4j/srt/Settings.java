package dev.fence4j.srt;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence4j.FenceException;
import dev.fence4j.internal.net.PrivateRanges;
import dev.fence4j.internal.util.Text;
import dev.fence4j.shaded.jackson.core.JsonFactory;
import dev.fence4j.shaded.jackson.core.JsonGenerator;
import dev.fence4j.shaded.jackson.core.util.JsonRecyclerPools;
import dev.fence4j.spi.GeneratedFile;
import dev.fence4j.spi.WrapRequest;
import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** srt's settings file for one launch. This class cannot write any option that weakens srt. */
final class Settings {
  /** The default pool would keep this class loader in each of the host's threads. */
  static final JsonFactory JSON =
      JsonFactory.builder().recyclerPool(JsonRecyclerPools.nonRecyclingPool()).build();

  final Set<Path> denyRead = new LinkedHashSet<>();
  final Set<Path> allowRead = new LinkedHashSet<>();
  final Set<Path> allowWrite = new LinkedHashSet<>();
  final Set<Path> denyWrite = new LinkedHashSet<>();

  /**
   * Renders the file.
   *
   * @param linux the programs to name, so that srt runs the admitted ones and looks for no others
   */
  GeneratedFile toFile(WrapRequest request, Optional<Installation> linux) throws FenceException {
    StringWriter text = new StringWriter();
    try (JsonGenerator json = JSON.createGenerator(text).useDefaultPrettyPrinter()) {
      json.writeStartObject();
      network(json, request);
      json.writeObjectFieldStart("filesystem");
      paths(json, "denyRead", denyRead, request);
      paths(json, "allowRead", allowRead, request);
      paths(json, "allowWrite", allowWrite, request);
      paths(json, "denyWrite", denyWrite, request);
      json.writeEndObject();
      if (linux.isPresent()) {
        programs(json, linux.get());
      }
      json.writeEndObject();
    } catch (FenceException e) {
      throw e;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return GeneratedFile.text(request.folder().resolve("srt-settings.json"), text + "\n");
  }

  private static void network(JsonGenerator json, WrapRequest request) throws IOException {
    json.writeObjectFieldStart("network");
    boolean ownList = OwnProxy.isUsed(request);
    texts(json, "allowedDomains", ownList ? OwnProxy.entries(request.allowedHosts()) : List.of());
    texts(json, "deniedDomains", ownList ? OwnProxy.entries(request.deniedHosts()) : List.of("*"));
    if (ownList) {
      // srt would let a listed name lead into the local network, which Fence's proxy does not.
      texts(json, "deniedResolvedAddresses", PrivateRanges.ALL);
    }
    if (request.proxy().orElse(null) instanceof InetSocketAddress proxy) {
      json.writeNumberField("httpProxyPort", proxy.getPort());
      // Otherwise srt would filter SOCKS requests itself, and report none.
      json.writeNumberField("socksProxyPort", proxy.getPort());
    }
    json.writeEndObject();
  }

  private static void texts(JsonGenerator json, String key, List<String> texts) throws IOException {
    json.writeFieldName(key);
    json.writeArray(texts.toArray(String[]::new), 0, texts.size());
  }

  private static void paths(JsonGenerator json, String key, Set<Path> paths, WrapRequest request)
      throws IOException {
    json.writeArrayFieldStart(key);
    for (Path path : paths) {
      String text = path.toString();
      if (!Arrays.equals(text.getBytes(request.charset()), text.getBytes(UTF_8))) {
        throw new FenceException(
            FenceException.BAD_PATH,
            "srt reads paths as UTF-8, and would take " + Text.quoted(path) + " for another.",
            "Start the JVM in a UTF-8 locale, or choose another backend.");
      }
      json.writeStartObject();
      json.writeStringField("path", text);
      // As a plain string, r[1] would be a pattern that also matches r1.
      json.writeBooleanField("literal", true);
      json.writeEndObject();
    }
    json.writeEndArray();
  }

  private static void programs(JsonGenerator json, Installation installed) throws IOException {
    json.writeStringField("bwrapPath", installed.program("bwrap").toString());
    json.writeStringField("socatPath", installed.program("socat").toString());
    json.writeObjectFieldStart("ripgrep");
    json.writeStringField("command", installed.program("rg").toString());
    json.writeEndObject();
    json.writeObjectFieldStart("seccomp");
    json.writeStringField("applyPath", installed.seccompHelper().toString());
    json.writeEndObject();
  }
}
