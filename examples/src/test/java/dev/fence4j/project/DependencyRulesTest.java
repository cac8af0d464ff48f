package dev.fence4j.project;

import static java.util.Map.entry;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.module.ModuleDescriptor;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Modifier;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The rules on which module may use what. */
class DependencyRulesTest {
  private static final String API = "fence-api";
  private static final String LAUNCHER = "fence-launcher";

  /** The starts of the artifact names that each module may need at compile or run time. */
  private static final Map<String, List<String>> MAY_USE =
      Map.ofEntries(
          entry(API, List.of("fence-shaded-guava", "slf4j-api")),
          entry(LAUNCHER, List.of(API)),
          entry("fence-proxy", List.of(API, "fence-shaded-netty", "fence-shaded-guava", "re2j")),
          entry("fence-tls", List.of("fence-proxy", "fence-shaded-bouncycastle")),
          entry("fence-linux", List.of(API, LAUNCHER, "jna")),
          entry("fence-seatbelt", List.of(API, "fence-shaded-jackson", "jna")),
          entry("fence-srt", List.of(API, LAUNCHER, "fence-shaded-jackson")),
          entry("fence-docker", List.of(API, LAUNCHER, "fence-shaded-jackson", "jna")),
          entry(
              "fence-kubernetes",
              List.of(
                  API, LAUNCHER, "fence-undo", "kubernetes-client", "kubernetes-httpclient-jdk")),
          entry("fence-config", List.of(API, "fence-shaded-jackson")),
          entry("fence-agent", List.of(API, "fence-shaded-guava", "fence-shaded-jackson")),
          entry("fence-undo", List.of(API, "java-diff-utils")),
          entry(
              "fence-tool",
              List.of("fence-all", "fence-agent", "fence-undo", "fence-shaded-jackson")),
          entry("fence-langchain4j", List.of("fence-tool", "langchain4j")),
          entry("fence-spring-ai", List.of("fence-tool", "spring-ai-model")),
          entry("fence-testkit", List.of(API, "junit-")),
          entry(
              "fence-all",
              List.of(API, "fence-proxy", "fence-tls", "fence-linux", "fence-seatbelt")));

  /** What each framework's adapter returns. */
  private static final Set<String> EXTENSION_POINTS =
      Set.of(
          "dev.langchain4j.service.tool.ToolProvider",
          "org.springframework.ai.tool.ToolCallbackProvider");

  private static final Pattern TYPE_NAME = Pattern.compile("((?:[a-z][a-z0-9]*\\.)+)[A-Z][\\w$]*");

  static List<Path> modules() {
    return Checkout.modules();
  }

  @Test
  void everyModuleHasARule() {
    assertThat(modules()).map(Checkout::name).containsExactlyInAnyOrderElementsOf(MAY_USE.keySet());
  }

  /** The compiler sees nothing else, so this also keeps one adapter from knowing another. */
  @ParameterizedTest
  @MethodSource("modules")
  void aModuleDependsOnlyOnWhatItMay(Path module) throws Exception {
    List<String> allowed = MAY_USE.get(Checkout.name(module));
    assertThat(dependencies(module))
        .isNotEmpty()
        .allMatch(name -> allowed.stream().anyMatch(name::startsWith), "one of " + allowed);
  }

  @Test
  void theParentGivesEveryModuleOnlyTheAnnotations() throws Exception {
    assertThat(dependencies(Checkout.ROOT)).containsExactly("jspecify");
  }

  @Test
  void publicSignaturesNameOnlyTheJdkAndExportedTypes() throws Exception {
    Set<String> exported = new TreeSet<>();
    List<Class<?>> types = new ArrayList<>();
    for (Path module : modules()) {
      for (String name : exports(module)) {
        exported.add(name + ".");
        for (Path file : Checkout.list(classes(module).resolve(name.replace('.', '/')))) {
          if (Checkout.name(file).endsWith(".class")) {
            String type = name + "." + Checkout.name(file).replace(".class", "");
            types.add(Class.forName(type, false, getClass().getClassLoader()));
          }
        }
      }
    }
    assertThat(exported).contains("dev.fence4j.", "dev.fence4j.spi.");
    assertThat(exported).noneMatch(name -> name.contains(".internal."));

    List<String> leaks = new ArrayList<>();
    for (String signature :
        types.stream().filter(DependencyRulesTest::isVisible).flatMap(this::signatures).toList()) {
      for (MatchResult named : TYPE_NAME.matcher(signature).results().toList()) {
        boolean ours =
            exported.contains(named.group(1))
                && types.stream().anyMatch(t -> t.getName().equals(named.group()) && isVisible(t));
        if (!ours
            && !named.group(1).startsWith("java.")
            && !EXTENSION_POINTS.contains(named.group())) {
          leaks.add(named.group() + " in " + signature);
        }
      }
    }
    assertThat(leaks).isEmpty();
  }

  private Stream<String> signatures(Class<?> type) {
    Stream<String> parents =
        Stream.concat(
                Stream.ofNullable(type.getGenericSuperclass()),
                Stream.of(type.getGenericInterfaces()))
            // A caller never names this one: it only adds to Fence, which is exported.
            .filter(parent -> !parent.getTypeName().endsWith(".internal.spi.ExtendedFence"))
            .map(parent -> type.getName() + " extends " + parent.getTypeName());
    Stream<String> members =
        Stream.<Member[]>of(
                type.getDeclaredFields(), type.getDeclaredConstructors(), type.getDeclaredMethods())
            .flatMap(Stream::of)
            .filter(member -> isOpen(member.getModifiers()) && !member.isSynthetic())
            .map(
                member ->
                    member instanceof Field field
                        ? field.getGenericType().getTypeName() + " in " + type.getName()
                        : ((Executable) member).toGenericString());
    return Stream.concat(parents, members);
  }

  private static boolean isVisible(Class<?> type) {
    Class<?> outer = type.getEnclosingClass();
    return isOpen(type.getModifiers()) && (outer == null || isVisible(outer));
  }

  private static boolean isOpen(int modifiers) {
    return Modifier.isPublic(modifiers) || Modifier.isProtected(modifiers);
  }

  private static Path classes(Path module) {
    return module.resolve("target/classes");
  }

  private static Set<String> exports(Path module) throws IOException {
    byte[] descriptor = Files.readAllBytes(classes(module).resolve("module-info.class"));
    return ModuleDescriptor.read(ByteBuffer.wrap(descriptor)).exports().stream()
        .filter(export -> !export.isQualified())
        .map(ModuleDescriptor.Exports::source)
        .collect(toSet());
  }

  private static List<String> dependencies(Path module) throws Exception {
    return Checkout.inPom(
        module,
        "(/project|/project/profiles/profile)/dependencies/dependency[not(scope='test')]/artifactId");
  }
}
