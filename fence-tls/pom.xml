<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.fence4j</groupId>
    <artifactId>fence-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>fence-tls</artifactId>
  <name>Fence TLS</name>
  <description>Lets the proxy open TLS, for the hosts that have a key or a request rule.</description>

  <dependencies>
    <dependency>
      <groupId>dev.fence4j</groupId>
      <artifactId>fence-proxy</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.fence4j</groupId>
      <artifactId>fence-shaded-bouncycastle</artifactId>
    </dependency>
  </dependencies>

  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-javadoc-plugin</artifactId>
          <configuration>
            <!-- With no package to document, javadoc fails unless the module is named. -->
            <additionalOptions>
              <additionalOption>--module dev.fence4j.tls</additionalOption>
            </additionalOptions>
          </configuration>
        </plugin>
      </plugins>
    </pluginManagement>
  </build>

  <profiles>
    <!-- Nothing here depends on the user, so one of CI's two lanes is enough. -->
    <profile>
      <id>other-lane</id>
      <activation>
        <property>
          <name>fence.lane</name>
          <value>user</value>
        </property>
      </activation>
      <properties>
        <skipTests>true</skipTests>
      </properties>
    </profile>
  </profiles>
</project>
