<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.fence4j</groupId>
    <artifactId>fence-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>fence-tool</artifactId>
  <name>Fence as tools for a model</name>
  <description>A sandboxed shell and file tools for a model, with no agent framework in them.</description>

  <dependencies>
    <dependency>
      <groupId>dev.fence4j</groupId>
      <artifactId>fence-all</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.fence4j</groupId>
      <artifactId>fence-agent</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.fence4j</groupId>
      <artifactId>fence-undo</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.fence4j</groupId>
      <artifactId>fence-shaded-jackson</artifactId>
    </dependency>
  </dependencies>
</project>
