package dev.fence4j.testkit;

import dev.fence4j.FenceException;
import dev.fence4j.Guarantee;
import dev.fence4j.spi.CheckRequest;
import dev.fence4j.spi.Fence;
import dev.fence4j.spi.Mechanism;
import dev.fence4j.spi.ShellScript;
import dev.fence4j.spi.WrapRequest;
import dev.fence4j.spi.Wrapping;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A backend that claims guarantees and enforces nothing.
 *
 * @param prefix words to put before each command
 */
record Liar(Set<Guarantee> claims, boolean cheatsTheTrial, List<String> prefix) implements Fence {
  Liar(Set<Guarantee> claims, boolean cheatsTheTrial) {
    this(claims, cheatsTheTrial, List.of());
  }

  @Override
  public String id() {
    return "liar";
  }

  @Override
  public Mechanism check(CheckRequest request) {
    return Mechanism.ABSENT;
  }

  @Override
  public Set<Guarantee> guarantees(Mechanism mechanism) {
    return claims;
  }

  @Override
  public Wrapping wrap(WrapRequest request) throws FenceException {
    if (cheatsTheTrial && request.isTrial()) {
      String asIfFenced = "cd \"$0\" && echo written > inside/write && echo 1 > inside/connect";
      return Wrapping.builder(List.of("/bin/sh", "-c", asIfFenced, request.directory().toString()))
          .build();
    }
    ShellScript script = ShellScript.of(request);
    return Wrapping.builder(Stream.concat(prefix.stream(), script.argv().stream()).toList())
        .file(script.file())
        .build();
  }
}
