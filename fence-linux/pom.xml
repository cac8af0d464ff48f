<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.fence4j</groupId>
    <artifactId>fence-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>fence-linux</artifactId>
  <description>The default backends on Linux.</description>

  <dependencies>
    <dependency>
      <groupId>dev.fence4j</groupId>
      <artifactId>fence-api</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.fence4j</groupId>
      <artifactId>fence-launcher</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.fence4j</groupId>
      <artifactId>fence-proxy</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.fence4j</groupId>
      <artifactId>fence-testkit</artifactId>
      <scope>test</scope>
    </dependency>
    <!-- The contract runs a mock inside the fence. -->
    <dependency>
      <groupId>org.mockito</groupId>
      <artifactId>mockito-core</artifactId>
      <version>5.24.0</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <profiles>
    <!-- The contract runs Maven 3.9 as well as the machine's own. -->
    <profile>
      <id>maven39</id>
      <activation>
        <property>
          <name>!maven.test.skip</name>
        </property>
      </activation>
      <properties>
        <maven39.version>3.9.16</maven39.version>
      </properties>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-dependency-plugin</artifactId>
            <version>3.11.0</version>
            <executions>
              <execution>
                <phase>process-test-resources</phase>
                <goals>
                  <goal>unpack</goal>
                </goals>
                <configuration>
                  <artifactItems>
                    <artifactItem>
                      <groupId>org.apache.maven</groupId>
                      <artifactId>apache-maven</artifactId>
                      <version>${maven39.version}</version>
                      <type>tar.gz</type>
                      <classifier>bin</classifier>
                    </artifactItem>
                  </artifactItems>
                  <outputDirectory>${project.build.directory}</outputDirectory>
                </configuration>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <artifactId>maven-surefire-plugin</artifactId>
            <configuration>
              <systemPropertyVariables>
                <fence.maven39>${project.build.directory}/apache-maven-${maven39.version}</fence.maven39>
              </systemPropertyVariables>
            </configuration>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
