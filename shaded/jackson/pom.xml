<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.fence4j</groupId>
    <artifactId>fence-shaded-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>fence-shaded-jackson</artifactId>
  <name>Fence's copy of Jackson</name>
  <description>Jackson, moved to dev.fence4j.shaded.jackson. For Fence's own modules.</description>

  <properties>
    <module.name>dev.fence4j.shaded.jackson</module.name>
  </properties>

  <dependencies>
    <dependency>
      <groupId>com.fasterxml.jackson.core</groupId>
      <artifactId>jackson-databind</artifactId>
      <optional>true</optional>
    </dependency>
    <!-- For cargo's settings, which it has no stable way to print. -->
    <dependency>
      <groupId>com.fasterxml.jackson.dataformat</groupId>
      <artifactId>jackson-dataformat-toml</artifactId>
      <version>2.23.0</version>
      <optional>true</optional>
    </dependency>
    <!-- For Yarn's and pnpm's settings. -->
    <dependency>
      <groupId>com.fasterxml.jackson.dataformat</groupId>
      <artifactId>jackson-dataformat-yaml</artifactId>
      <version>2.23.0</version>
      <optional>true</optional>
    </dependency>
  </dependencies>
</project>
