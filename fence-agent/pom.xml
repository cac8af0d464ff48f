<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.fence4j</groupId>
    <artifactId>fence-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>fence-agent</artifactId>
  <name>Fence for agents</name>
  <description>Agent presets, git lanes, toolchain caches and the outside gate.</description>

  <dependencies>
    <dependency>
      <groupId>dev.fence4j</groupId>
      <artifactId>fence-api</artifactId>
    </dependency>
    <dependency>
      <groupId>com.fasterxml.jackson.core</groupId>
      <artifactId>jackson-databind</artifactId>
    </dependency>
    <!-- cargo has no stable way to print its configuration. -->
    <dependency>
      <groupId>com.fasterxml.jackson.dataformat</groupId>
      <artifactId>jackson-dataformat-toml</artifactId>
      <version>2.23.0</version>
    </dependency>
    <!-- Asking Yarn or pnpm for theirs could make corepack download one. -->
    <dependency>
      <groupId>com.fasterxml.jackson.dataformat</groupId>
      <artifactId>jackson-dataformat-yaml</artifactId>
      <version>2.23.0</version>
    </dependency>
  </dependencies>

  <profiles>
    <!-- Apart, so that examples/fence builds the runner without fetching what only tests need. -->
    <profile>
      <id>tests</id>
      <activation>
        <property>
          <name>!maven.test.skip</name>
        </property>
      </activation>
      <dependencies>
        <dependency>
          <groupId>dev.fence4j</groupId>
          <artifactId>fence-linux</artifactId>
          <scope>test</scope>
        </dependency>
        <dependency>
          <groupId>dev.fence4j</groupId>
          <artifactId>fence-proxy</artifactId>
          <scope>test</scope>
        </dependency>
        <dependency>
          <groupId>dev.fence4j</groupId>
          <artifactId>fence-srt</artifactId>
          <scope>test</scope>
        </dependency>
        <dependency>
          <groupId>dev.fence4j</groupId>
          <artifactId>fence-docker</artifactId>
          <scope>test</scope>
        </dependency>
        <dependency>
          <groupId>dev.fence4j</groupId>
          <artifactId>fence-testkit</artifactId>
          <scope>test</scope>
        </dependency>
      </dependencies>
    </profile>
  </profiles>
</project>
