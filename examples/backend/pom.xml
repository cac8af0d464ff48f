<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <!-- The parent's profile "contract" adds what FenceContract needs. -->
  <parent>
    <groupId>dev.fence4j</groupId>
    <artifactId>fence-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>fence-example-backend</artifactId>
  <name>Fence example backend</name>
  <description>A backend as a third party would write it. Not published.</description>

  <properties>
    <maven.install.skip>true</maven.install.skip>
    <maven.deploy.skip>true</maven.deploy.skip>
    <maven.javadoc.skip>true</maven.javadoc.skip>
    <maven.source.skip>true</maven.source.skip>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.fence4j</groupId>
      <artifactId>fence-api</artifactId>
    </dependency>
  </dependencies>
</project>
