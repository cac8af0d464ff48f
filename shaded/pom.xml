<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.fence4j</groupId>
    <artifactId>fence-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>fence-shaded-parent</artifactId>
  <packaging>pom</packaging>
  <name>Fence's shaded libraries</name>
  <description>Copies of libraries under Fence's own package names, so that a host's versions do not matter.</description>

  <modules>
    <module>bouncycastle</module>
    <module>guava</module>
    <module>jackson</module>
    <module>netty</module>
  </modules>

  <properties>
    <fence.root>${project.basedir}/../..</fence.root>
    <!-- They export nothing to users. -->
    <japicmp.skip>true</japicmp.skip>
    <relocated.jar>${project.build.directory}/relocated/library.jar</relocated.jar>
  </properties>

  <profiles>
    <!--
      Each module lists its library as optional, so that no dependent gets the original. The relocated
      classes go into target/classes before compilation: shading at the package phase would leave
      `mvn test` with nothing to compile against.
    -->
    <profile>
      <id>relocate</id>
      <activation>
        <file>
          <exists>${basedir}/src/main/java/module-info.java</exists>
        </file>
      </activation>
      <build>
        <pluginManagement>
          <plugins>
            <plugin>
              <artifactId>maven-javadoc-plugin</artifactId>
              <configuration>
                <sourcepath>src/main/java;target/classes</sourcepath>
                <!-- With no package to document, javadoc fails unless the module is named. -->
                <additionalOptions>
                  <additionalOption>--module ${module.name}</additionalOption>
                </additionalOptions>
              </configuration>
            </plugin>
          </plugins>
        </pluginManagement>
        <plugins>
          <plugin>
            <artifactId>maven-antrun-plugin</artifactId>
            <executions>
              <execution>
                <id>look-for-changes</id>
                <phase>initialize</phase>
                <goals>
                  <goal>run</goal>
                </goals>
                <configuration>
                  <exportAntProperties>true</exportAntProperties>
                  <target>
                    <condition property="relocated.isCurrent" else="false">
                      <uptodate targetfile="${project.build.outputDirectory}/module-info.class">
                        <srcresources>
                          <filelist dir="${basedir}" files="pom.xml ../pom.xml ../../pom.xml"/>
                        </srcresources>
                      </uptodate>
                    </condition>
                  </target>
                </configuration>
              </execution>
              <execution>
                <id>unpack</id>
                <phase>generate-resources</phase>
                <goals>
                  <goal>run</goal>
                </goals>
                <configuration>
                  <skip>${relocated.isCurrent}</skip>
                  <target>
                    <delete dir="${project.build.outputDirectory}"/>
                    <unzip src="${relocated.jar}" dest="${project.build.outputDirectory}"/>
                  </target>
                </configuration>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <artifactId>maven-shade-plugin</artifactId>
            <executions>
              <execution>
                <phase>generate-sources</phase>
                <goals>
                  <goal>shade</goal>
                </goals>
              </execution>
            </executions>
            <configuration>
              <skip>${relocated.isCurrent}</skip>
              <outputFile>${relocated.jar}</outputFile>
              <artifactSet>
                <excludes>
                  <exclude>dev.fence4j:*</exclude>
                  <exclude>org.jspecify:*</exclude>
                </excludes>
              </artifactSet>
              <!-- Strings change too, so that a host's io.netty.* properties do not reach this copy. -->
              <relocations>
                <relocation>
                  <pattern>io.netty</pattern>
                  <shadedPattern>dev.fence4j.shaded.netty</shadedPattern>
                </relocation>
                <relocation>
                  <pattern>org.bouncycastle</pattern>
                  <shadedPattern>dev.fence4j.shaded.bouncycastle</shadedPattern>
                </relocation>
                <relocation>
                  <pattern>com.fasterxml.jackson</pattern>
                  <shadedPattern>dev.fence4j.shaded.jackson</shadedPattern>
                </relocation>
                <relocation>
                  <pattern>org.yaml.snakeyaml</pattern>
                  <shadedPattern>dev.fence4j.shaded.jackson.snakeyaml</shadedPattern>
                </relocation>
                <relocation>
                  <pattern>com.google.common</pattern>
                  <shadedPattern>dev.fence4j.shaded.guava</shadedPattern>
                </relocation>
                <relocation>
                  <pattern>com.google.thirdparty</pattern>
                  <shadedPattern>dev.fence4j.shaded.guava.thirdparty</shadedPattern>
                </relocation>
                <relocation>
                  <pattern>com.google.errorprone</pattern>
                  <shadedPattern>dev.fence4j.shaded.guava.errorprone</shadedPattern>
                </relocation>
                <relocation>
                  <pattern>com.google.j2objc</pattern>
                  <shadedPattern>dev.fence4j.shaded.guava.j2objc</shadedPattern>
                </relocation>
                <!--
                  Netty then behaves as on a JDK with no Flight Recorder. Otherwise it registers a
                  listener there, which keeps its class loader alive for good.
                -->
                <relocation>
                  <pattern>jdk.jfr</pattern>
                  <shadedPattern>dev.fence4j.shaded.netty.absent.jfr</shadedPattern>
                </relocation>
              </relocations>
              <transformers combine.self="override">
                <transformer implementation="org.apache.maven.plugins.shade.resource.AppendingTransformer">
                  <resource>META-INF/NOTICE</resource>
                </transformer>
              </transformers>
              <!-- META-INF/maven stays: by it, scanners tell which versions are inside. -->
              <filters combine.self="override">
                <filter>
                  <artifact>*:*</artifact>
                  <excludes>
                    <exclude>module-info.class</exclude>
                    <exclude>META-INF/INDEX.LIST</exclude>
                    <exclude>META-INF/LICENSE</exclude>
                    <exclude>META-INF/MANIFEST.MF</exclude>
                    <exclude>META-INF/io.netty.versions.properties</exclude>
                    <exclude>META-INF/native-image/**</exclude>
                    <exclude>META-INF/proguard/**</exclude>
                    <exclude>META-INF/services/**</exclude>
                    <exclude>META-INF/versions/**</exclude>
                    <!-- WebSocket frames pass through unread, and this code has licences of its own. -->
                    <exclude>io/netty/handler/codec/http/websocketx/**</exclude>
                  </excludes>
                </filter>
                <!-- Only what writes a certificate: a small part of the whole. The tests of fence-tls run all of it that is used. -->
                <filter>
                  <artifact>org.bouncycastle:*</artifact>
                  <includes>
                    <include>META-INF/LICENSE.md</include>
                    <include>org/bouncycastle/**/*ObjectIdentifiers.class</include>
                    <include>org/bouncycastle/asn1/*</include>
                    <include>org/bouncycastle/asn1/x500/**</include>
                    <include>org/bouncycastle/asn1/x509/*</include>
                    <include>org/bouncycastle/cert/*</include>
                    <include>org/bouncycastle/crypto/Digest.class</include>
                    <include>org/bouncycastle/operator/*</include>
                    <include>org/bouncycastle/util/*</include>
                    <include>org/bouncycastle/util/encoders/*</include>
                    <include>org/bouncycastle/util/io/*</include>
                  </includes>
                </filter>
              </filters>
            </configuration>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
