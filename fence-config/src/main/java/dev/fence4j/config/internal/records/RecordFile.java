package dev.fence4j.config.internal.records;

import dev.fence4j.Event;
import dev.fence4j.config.ConfigException;
import dev.fence4j.config.internal.json.JsonFile;
import dev.fence4j.config.internal.json.JsonReader;
import dev.fence4j.config.internal.json.Limits;
import dev.fence4j.config.internal.json.Value;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.Channels;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Reads a stored record an event at a time, so that the file need not fit in memory. */
public final class RecordFile {
  private RecordFile() {}

  public static RecordData read(Path file) throws ConfigException {
    JsonFile.checkNotAFolder(file);
    try (InputStream in = Files.newInputStream(file)) {
      JsonFile.checkSize(file, Files.size(file), Limits.RECORD);
      List<Event> refusals = new ArrayList<>();
      List<Event> activity = new ArrayList<>();
      Value root =
          parse(
              file,
              in,
              Map.of(
                  RecordFormat.REFUSALS, item -> refusals.add(RecordFormat.event(item)),
                  RecordFormat.ACTIVITY, item -> activity.add(RecordFormat.event(item))));
      return RecordFormat.read(root, List.copyOf(refusals), List.copyOf(activity));
    } catch (IOException e) {
      throw JsonFile.unreadable(file, e);
    }
  }

  /** Checks the whole file first, then reads it again for each group of events. */
  public static void readText(Path file, Consumer<String> lines) throws ConfigException {
    if (!Files.isRegularFile(file)) {
      // A pipe can be read only once.
      RecordText.write(read(file), lines);
      return;
    }
    // Held open, so that every pass reads the same record although a run may replace the file.
    try (SeekableByteChannel channel = Files.newByteChannel(file)) {
      JsonFile.checkSize(file, channel.size(), Limits.RECORD);
      InputStream in = Channels.newInputStream(channel);
      Consumer<Value> check = RecordFormat::event;
      RecordData withoutEvents =
          RecordFormat.read(
              parse(file, in, Map.of(RecordFormat.REFUSALS, check, RecordFormat.ACTIVITY, check)),
              List.of(),
              List.of());
      RecordText.<IOException>write(
          withoutEvents,
          (key, each) -> {
            channel.position(0);
            parse(file, in, Map.of(key, item -> each.accept(RecordFormat.event(item))));
          },
          lines);
    } catch (IOException e) {
      throw JsonFile.unreadable(file, e);
    }
  }

  /** A list of events that has no consumer is skipped. */
  private static Value parse(Path file, InputStream in, Map<String, Consumer<Value>> consumers)
      throws IOException {
    Map<String, Consumer<Value>> streamed = new HashMap<>(consumers);
    streamed.putIfAbsent(RecordFormat.REFUSALS, item -> {});
    streamed.putIfAbsent(RecordFormat.ACTIVITY, item -> {});
    return JsonReader.read(file, in, streamed);
  }
}
