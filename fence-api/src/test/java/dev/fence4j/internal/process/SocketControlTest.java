package dev.fence4j.internal.process;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import dev.fence4j.internal.util.Trees;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class SocketControlTest {
  private Path folder;
  private UnixDomainSocketAddress address;
  private SocketControl control;

  @BeforeEach
  void open() throws IOException {
    // The JVM's own temporary folder can be too deep for a socket, as on macOS.
    folder = Files.createTempDirectory(Path.of("/tmp"), "control");
    address = UnixDomainSocketAddress.of(folder.resolve("control"));
    control = new SocketControl(address.getPath());
  }

  @AfterEach
  void close() throws IOException {
    control.close();
    Trees.delete(folder);
  }

  @Test
  void aWrapperThatCameBeforeTheStopIsToldToTerminate() throws IOException {
    try (SocketChannel wrapper = SocketChannel.open(address)) {
      control.terminate();
      ByteBuffer order = ByteBuffer.allocate(1);
      wrapper.read(order);
      assertThat(order.get(0)).isEqualTo((byte) 15);
    }
  }

  /** Otherwise a wrapped launch that is spawned after its timeout would run with none. */
  @Test
  void aWrapperThatComesAfterTheStopCannotConnect() {
    control.terminate();
    assertThatIOException().isThrownBy(() -> SocketChannel.open(address).close());
  }
}
