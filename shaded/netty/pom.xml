<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.fence4j</groupId>
    <artifactId>fence-shaded-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>fence-shaded-netty</artifactId>
  <name>Fence's copy of Netty</name>
  <description>Netty, moved to dev.fence4j.shaded.netty. For Fence's own modules.</description>

  <properties>
    <module.name>dev.fence4j.shaded.netty</module.name>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.netty</groupId>
      <artifactId>netty-codec-http</artifactId>
      <optional>true</optional>
      <exclusions>
        <!-- Bodies pass through as they are. -->
        <exclusion>
          <groupId>io.netty</groupId>
          <artifactId>netty-codec-compression</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>io.netty</groupId>
      <artifactId>netty-codec-socks</artifactId>
      <optional>true</optional>
    </dependency>
  </dependencies>
</project>
