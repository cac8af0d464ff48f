package dev.fence4j.agent;

import static dev.fence4j.agent.LoopbackRegistry.digest;
import static dev.fence4j.agent.LoopbackRegistry.tarball;
import static dev.fence4j.agent.LoopbackRegistry.zip;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.HexFormat;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Publishes a package that only knows its name, in each kind of registry. */
record Packages(LoopbackRegistry registry, Path scratch) {
  static final String CRATE = "[package]\nname='%s'\nversion='1.0.0'\nedition='2021'\n";

  /**
   * @param files the URL of the host that serves its archive
   */
  void npm(String name, String files) throws Exception {
    String manifest = "{\"name\":\"" + name + "\",\"version\":\"1.0.0\"";
    String archive = name + "/-/" + name.replaceFirst(".*/", "") + "-1.0.0.tgz";
    byte[] tarball =
        tarball(
            scratch,
            "package",
            Map.of("package.json", manifest + "}", "index.js", "exports.name='" + name + "'"));
    registry.files.put(archive, tarball);
    registry.put(
        name,
        """
        {"name":"%s","dist-tags":{"latest":"1.0.0"},"time":{"1.0.0":"2020-01-01T00:00:00Z"},
         "versions":{"1.0.0":%s,"dist":{"tarball":"%s/%s","integrity":"sha512-%s"}}}}
        """
            .formatted(
                name,
                manifest,
                files,
                archive,
                Base64.getEncoder().encodeToString(digest("SHA-512", tarball))));
  }

  void wheel(String name, String files) throws Exception {
    String file = name + "-1-py3-none-any.whl";
    String info = name + "-1.dist-info/";
    byte[] wheel =
        zip(
            Map.of(
                name + ".py",
                "name = '" + name + "'",
                info + "METADATA",
                "Metadata-Version: 2.1\nName: " + name + "\nVersion: 1\n",
                info + "WHEEL",
                "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
                info + "RECORD",
                ""));
    String hash = HexFormat.of().formatHex(digest("SHA-256", wheel));
    String url = files + "/" + file;
    registry.files.put(file, wheel);
    registry.put(
        "simple/" + name + "/",
        "<!DOCTYPE html><a href=\"" + url + "#sha256=" + hash + "\">" + file + "</a>");
    // Poetry asks the default index for these two.
    registry.put(
        "simple/" + name + "/" + LoopbackRegistry.AS_JSON,
        """
        {"meta":{"api-version":"1.1"},"name":"%s","versions":["1"],
         "files":[{"filename":"%s","url":"%s","hashes":{"sha256":"%s"}}]}
        """
            .formatted(name, file, url, hash));
    registry.put(
        "pypi/" + name + "/1/json",
        """
        {"info":{"name":"%s","version":"1","summary":"","requires_dist":[],"requires_python":null,"yanked":false},
         "urls":[{"filename":"%s","url":"%s","packagetype":"bdist_wheel","digests":{"sha256":"%s"}}]}
        """
            .formatted(name, file, url, hash));
  }

  void crate(String name, String files) throws Exception {
    registry.put("config.json", "{\"dl\":\"" + files + "/{crate}.crate\"}");
    byte[] crate =
        tarball(
            scratch,
            name + "-1.0.0",
            Map.of("Cargo.toml", CRATE.formatted(name), "src/lib.rs", "pub const N: u8 = 1;"));
    registry.files.put(name + ".crate", crate);
    registry.put(
        name.substring(0, 2) + "/" + name.substring(2) + "/" + name,
        "{\"name\":\"%s\",\"vers\":\"1.0.0\",\"deps\":[],\"features\":{},\"cksum\":\"%s\"}\n"
            .formatted(name, HexFormat.of().formatHex(digest("SHA-256", crate))));
  }

  void goModule(String name) throws IOException {
    String module = "example.test/" + name;
    String base = module + "/@v/v1.0.0";
    String source = "package %s\nconst Name = \"%s\"\n".formatted(name, name);
    registry.put(base + ".info", "{\"Version\":\"v1.0.0\"}");
    registry.put(base + ".mod", "module " + module + "\n");
    registry.files.put(base + ".zip", zip(Map.of(module + "@v1.0.0/lib.go", source)));
  }

  /** Serves the compiler plugin that built this test, and returns its goal. */
  String mavenCompiler() throws IOException {
    registry.folders.add(Path.of(System.getProperty("fence.localRepository")));
    Matcher plugin =
        Pattern.compile("maven-compiler-plugin</artifactId>\\s*<version>(.*?)<")
            .matcher(Files.readString(Path.of("../pom.xml")));
    assertThat(plugin.find()).isTrue();
    return "org.apache.maven.plugins:maven-compiler-plugin:" + plugin.group(1) + ":compile";
  }

  static void mavenProject(Path project, String... dependencies) throws IOException {
    StringBuilder pom =
        new StringBuilder(
            "<project><modelVersion>4.0.0</modelVersion><groupId>test</groupId>"
                + "<artifactId>app</artifactId><version>1</version><dependencies>");
    for (String name : dependencies) {
      pom.append("<dependency><groupId>test</groupId><artifactId>" + name + "</artifactId>");
      pom.append("<version>1</version></dependency>");
    }
    Person.write(project.resolve("pom.xml"), pom + "</dependencies></project>");
    Person.write(project.resolve("src/main/java/App.java"), "class App {}");
  }
}
