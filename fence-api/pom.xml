<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.fence4j</groupId>
    <artifactId>fence-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>fence-api</artifactId>
  <name>Fence API</name>
  <description>Policy, the backend SPI, discovery, admission, the trial and the launch lifecycle.</description>

  <dependencies>
    <dependency>
      <groupId>dev.fence4j</groupId>
      <artifactId>fence-shaded-guava</artifactId>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-api</artifactId>
    </dependency>
  </dependencies>
</project>
