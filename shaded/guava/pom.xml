<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.fence4j</groupId>
    <artifactId>fence-shaded-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>fence-shaded-guava</artifactId>
  <name>Fence's copy of Guava</name>
  <description>Guava, moved to dev.fence4j.shaded.guava. For Fence's own modules.</description>

  <properties>
    <module.name>dev.fence4j.shaded.guava</module.name>
  </properties>

  <dependencies>
    <dependency>
      <groupId>com.google.guava</groupId>
      <artifactId>guava</artifactId>
      <optional>true</optional>
    </dependency>
  </dependencies>
</project>
