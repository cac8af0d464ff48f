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
      <groupId>dev.fence4j</groupId>
      <artifactId>fence-shaded-guava</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.fence4j</groupId>
      <artifactId>fence-shaded-jackson</artifactId>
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
          <artifactId>fence-tls</artifactId>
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
