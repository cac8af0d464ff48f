<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.fence4j</groupId>
    <artifactId>fence-shaded-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>fence-shaded-bouncycastle</artifactId>
  <name>Fence's copy of Bouncy Castle</name>
  <description>The part of Bouncy Castle that writes certificates, moved to dev.fence4j.shaded.bouncycastle. For Fence's own modules.</description>

  <properties>
    <module.name>dev.fence4j.shaded.bouncycastle</module.name>
  </properties>

  <dependencies>
    <!-- The original jars are signed, which is slow to verify and breaks a host's all-in-one jar. -->
    <dependency>
      <groupId>org.bouncycastle</groupId>
      <artifactId>bcpkix-jdk18on</artifactId>
      <version>1.87</version>
      <optional>true</optional>
    </dependency>
  </dependencies>
</project>
