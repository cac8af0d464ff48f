package dev.fence4j.config;

import dev.fence4j.Event;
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
final class RecordFile {
  private RecordFile() {}

  static RecordData read(Path file) throws ConfigException {
    Source.checkNotAFolder(file);
    try (InputStream in = Files.newInputStream(file)) {
      Source.checkSize(file, Files.size(file), Limits.RECORD);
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
      throw refusal(file, e);
    }
  }

  /** Checks the whole file first, then passes over it again for each group of events. */
  static void readText(Path file, Consumer<String> lines) throws ConfigException {
    if (!Files.isRegularFile(file)) {
      // A pipe can be read only once.
      RecordText.write(new RunRecord(read(file)), lines);
      return;
    }
    // Held open, so that every pass reads the same record although a run may replace the file.
    try (SeekableByteChannel channel = Files.newByteChannel(file)) {
      Source.checkSize(file, channel.size(), Limits.RECORD);
      InputStream in = Channels.newInputStream(channel);
      Consumer<Value> check = RecordFormat::event;
      RecordData withoutEvents =
          RecordFormat.read(
              parse(file, in, Map.of(RecordFormat.REFUSALS, check, RecordFormat.ACTIVITY, check)),
              List.of(),
              List.of());
      RecordText.<IOException>write(
          new RunRecord(withoutEvents),
          (key, each) -> {
            channel.position(0);
            parse(file, in, Map.of(key, item -> each.accept(RecordFormat.event(item))));
          },
          lines);
    } catch (IOException e) {
      throw refusal(file, e);
    }
  }

  /** A list of events that has no consumer is passed over. */
  private static Value parse(Path file, InputStream in, Map<String, Consumer<Value>> consumers)
      throws IOException {
    Map<String, Consumer<Value>> streamed = new HashMap<>(consumers);
    streamed.putIfAbsent(RecordFormat.REFUSALS, item -> {});
    streamed.putIfAbsent(RecordFormat.ACTIVITY, item -> {});
    return Source.ofVersionOne(
        file, JsonReader.read(in, Limits.RECORD, new Problems(file), streamed));
  }

  private static ConfigException refusal(Path file, IOException cause) {
    return cause instanceof ConfigException refusal ? refusal : Source.unreadable(file, cause);
  }
}
