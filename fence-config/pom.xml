<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.fence4j</groupId>
    <artifactId>fence-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>fence-config</artifactId>
  <name>Fence configuration</name>
  <description>Policy files, the machine and project layers, and the run record.</description>

  <properties>
    <!-- The tests end before the optimising compiler would pay for itself. -->
    <argLine>-XX:TieredStopAtLevel=1 -XX:+UseSerialGC</argLine>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.fence4j</groupId>
      <artifactId>fence-api</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.fence4j</groupId>
      <artifactId>fence-shaded-jackson</artifactId>
    </dependency>
  </dependencies>

  <build>
    <resources>
      <resource>
        <directory>../docs/schemas</directory>
        <targetPath>META-INF/fence/schemas</targetPath>
      </resource>
      <!-- This list replaces the parent's, which has the licence. -->
      <resource>
        <directory>..</directory>
        <includes>
          <include>LICENSE</include>
        </includes>
        <targetPath>META-INF</targetPath>
      </resource>
    </resources>
  </build>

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
          <artifactId>fence-proxy</artifactId>
          <scope>test</scope>
        </dependency>
        <dependency>
          <groupId>dev.fence4j</groupId>
          <artifactId>fence-seatbelt</artifactId>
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
        <dependency>
          <groupId>com.networknt</groupId>
          <artifactId>json-schema-validator</artifactId>
          <version>2.0.8</version>
          <scope>test</scope>
          <exclusions>
            <exclusion>
              <groupId>com.fasterxml.jackson.dataformat</groupId>
              <artifactId>jackson-dataformat-yaml</artifactId>
            </exclusion>
          </exclusions>
        </dependency>
      </dependencies>
    </profile>
  </profiles>
</project>
