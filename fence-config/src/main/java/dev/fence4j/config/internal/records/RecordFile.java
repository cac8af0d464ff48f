package dev.fence4j.config.internal.records;

import static dev.fence4j.config.internal.records.RecordFormat.ACTIVITY;
import static dev.fence4j.config.internal.records.RecordFormat.REFUSALS;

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
          JsonReader.read(
              file, in, Map.of(REFUSALS, into(refusals::add), ACTIVITY, into(activity::add)));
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
      Value root = JsonReader.read(file, in, Map.of(REFUSALS, check, ACTIVITY, check));
      RecordText.Events<IOException> events =
          (key, each) -> {
            channel.position(0);
            String skipped = key.equals(REFUSALS) ? ACTIVITY : REFUSALS;
            JsonReader.read(file, in, Map.of(key, into(each), skipped, item -> {}));
          };
      RecordText.write(RecordFormat.read(root, List.of(), List.of()), events, lines);
    } catch (IOException e) {
      throw JsonFile.unreadable(file, e);
    }
  }

  private static Consumer<Value> into(Consumer<Event> events) {
    return item -> events.accept(RecordFormat.event(item));
  }
}
