<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.fence4j</groupId>
    <artifactId>fence-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>fence-spring-ai</artifactId>
  <name>Fence for Spring AI</name>
  <description>Fence's tools as a Spring AI ToolCallbackProvider, for Spring AI 1.1 and 2.</description>

  <dependencies>
    <dependency>
      <groupId>dev.fence4j</groupId>
      <artifactId>fence-tool</artifactId>
    </dependency>
    <dependency>
      <groupId>org.springframework.ai</groupId>
      <artifactId>spring-ai-model</artifactId>
      <version>${spring-ai.version}</version>
      <scope>provided</scope>
    </dependency>
  </dependencies>
</project>
