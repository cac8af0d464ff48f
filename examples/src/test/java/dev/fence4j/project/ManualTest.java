package dev.fence4j.project;

import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.FenceException;
import dev.fence4j.Guarantee;
import dev.fence4j.agent.Lane;
import dev.fence4j.agent.Run;
import dev.fence4j.spi.Fence;
import dev.fence4j.spi.Mechanism;
import java.lang.reflect.Field;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** What the manual states of the code is what the code says. */
class ManualTest {
  private static final Pattern LINK = Pattern.compile("\\]\\((?!https?:)([^)#]*)(?:#([^)]+))?\\)");
  private static final Pattern HEADING = Pattern.compile("(?m)^#+ (.*)$");

  @Test
  @EnabledOnOs(value = OS.LINUX, disabledReason = "The table gives srt's guarantees on Linux")
  void theTableOfGuaranteesIsWhatEachBackendDeclares() {
    List<List<String>> table = Checkout.table("docs/policy.md", "Guarantee");
    List<String> heading = table.get(0);
    List<List<String>> rows = table.subList(1, table.size());
    assertThat(rows.stream().flatMap(ManualTest::guarantees))
        .containsExactlyInAnyOrderElementsOf(Guarantee.known());

    List<Fence> backends = ServiceLoader.load(Fence.class).stream().map(p -> p.get()).toList();
    assertThat(heading.subList(3, heading.size()))
        .containsExactlyInAnyOrderElementsOf(backends.stream().map(b -> code(b.id())).toList());
    for (Fence backend : backends) {
      int column = heading.indexOf(code(backend.id()));
      assertThat(rows).allSatisfy(row -> assertThat(row.get(column)).isIn("yes", "no", "option"));
      assertThat(
              rows.stream()
                  .filter(row -> row.get(column).equals("yes"))
                  .flatMap(ManualTest::guarantees))
          .as(backend.id())
          .containsExactlyInAnyOrderElementsOf(backend.guarantees(Mechanism.ABSENT));
    }
  }

  @Test
  void everyErrorCodeHasItsRemedy() throws IllegalAccessException {
    List<String> codes = new ArrayList<>(List.of("Code"));
    for (Class<?> owner : List.of(FenceException.class, Lane.class, Run.class)) {
      for (Field constant : owner.getFields()) {
        codes.add(code((String) constant.get(null)));
      }
    }
    assertThat(Checkout.table("docs/troubleshooting.md", "Code"))
        .allSatisfy(row -> assertThat(row).hasSize(3))
        .extracting(row -> row.get(0))
        .containsExactlyInAnyOrderElementsOf(codes);
  }

  @Test
  void everyLinkLeadsSomewhere() {
    List<String> broken = new ArrayList<>();
    for (Path page : Checkout.pages()) {
      for (MatchResult link : LINK.matcher(Checkout.read(page)).results().toList()) {
        Path target = link.group(1).isEmpty() ? page : page.resolveSibling(link.group(1));
        if (!Files.exists(target)
            || (link.group(2) != null && !anchors(target).contains(link.group(2)))) {
          broken.add(Checkout.name(page) + link.group());
        }
      }
    }
    assertThat(broken).isEmpty();
  }

  @Test
  void theReadmeListsEveryPage() {
    List<Path> pages = Checkout.pages();
    assertThat(Checkout.read(pages.get(0)))
        .contains(pages.stream().skip(1).map(p -> "(docs/" + Checkout.name(p) + ")").toList());
  }

  private static Stream<Guarantee> guarantees(List<String> row) {
    return Stream.of(row.get(0).replace("`", "").split(", ", 0)).map(Guarantee::named);
  }

  private static String code(String text) {
    return "`" + text + "`";
  }

  private static Set<String> anchors(Path page) {
    return HEADING
        .matcher(Checkout.read(page))
        .results()
        .map(heading -> heading.group(1).toLowerCase(Locale.ROOT))
        .map(text -> text.replaceAll("[^a-z0-9 _-]", "").replace(' ', '-'))
        .collect(toSet());
  }
}
