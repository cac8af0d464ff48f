package dev.fence4j.internal.advice;

import dev.fence4j.internal.host.RealPaths;
import dev.fence4j.internal.util.BuildPrograms;
import dev.fence4j.internal.util.Text;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;

/**
 * The signs by which the tools of one toolchain are recognised. Paths are relative to a home.
 *
 * @param runtime starts the name of the interpreter, which other programs use too
 * @param fetching the words of a command that needs packages
 * @param labels each starts a label in the name of a public registry
 */
record BuildTool(
    String name,
    List<String> programs,
    String runtime,
    List<String> caches,
    List<String> settings,
    List<String> fetching,
    List<String> labels) {
  static final BuildTool NPM =
      of(
          "npm",
          "node",
          """
          .npm .yarn .bun .pnpm-store .cache/yarn .cache/pnpm .cache/node .local/share/pnpm
          .local/state/pnpm Library/pnpm Library/Caches/Yarn
          """,
          ".npmrc .yarnrc .yarnrc.yml .bunfig.toml .config/pnpm/rc .config/pnpm/auth.ini"
              + " .config/pnpm/config.yaml",
          "install i ci add update upgrade exec npx dlx create view info outdated audit publish",
          "npm yarn");

  static final List<BuildTool> ALL =
      List.of(
          NPM,
          of(
              "maven",
              "java",
              ".m2",
              ".m2/settings.xml .m2/settings-security.xml .m2/settings-security4.xml",
              // Offline, Maven disowns what it fetched through a mirror that it no longer knows.
              "-o --offline",
              "maven"),
          of(
              "gradle",
              "java",
              ".gradle",
              ".gradle/gradle.properties .gradle/init.gradle .gradle/init.gradle.kts",
              "--offline",
              "gradle maven"),
          of(
              "pip",
              "python",
              """
              .cache/pip .cache/uv .cache/pypoetry .local/share/uv Library/Caches/pip
              Library/Caches/pypoetry
              """,
              ".config/pip/pip.conf .pip/pip.conf .config/uv/uv.toml .config/pypoetry/auth.toml",
              "install download wheel sync add lock uvx",
              "pypi pythonhosted"),
          of(
              "cargo",
              "cargo",
              ".cargo",
              ".cargo/config.toml .cargo/config .cargo/credentials.toml .cargo/credentials",
              "fetch add update install",
              "crates"),
          of(
              "go",
              "gopls",
              "go/pkg go/bin .cache/go-build .config/go/telemetry Library/Caches/go-build",
              ".config/go/env",
              "get download tidy install",
              "golang"));

  private static BuildTool of(
      String name, String runtime, String caches, String settings, String fetching, String labels) {
    return new BuildTool(
        name,
        BuildPrograms.of(name),
        runtime,
        Text.words(caches),
        Text.words(settings),
        Text.words(fetching),
        Text.words(labels));
  }

  /** npm names its process after its arguments, as in {@code npm install}. */
  boolean isProgram(String program) {
    return programs.contains(program.split(" ", 2)[0]);
  }

  /** Whether a process of that name could be this tool. Node 24 calls itself MainThread. */
  boolean mayBe(String program) {
    return isProgram(program)
        || program.startsWith(runtime)
        || (equals(NPM) && program.equals("MainThread"));
  }

  List<Path> settingsIn(Collection<Path> homes) {
    return realPaths(homes, settings);
  }

  List<Path> cachesIn(Collection<Path> homes) {
    return realPaths(homes, caches);
  }

  private static List<Path> realPaths(Collection<Path> homes, List<String> names) {
    return homes.stream()
        .flatMap(home -> names.stream().map(home::resolve))
        .map(RealPaths::asFarAsItExists)
        .toList();
  }
}
