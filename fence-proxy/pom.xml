<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.fence4j</groupId>
    <artifactId>fence-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>fence-proxy</artifactId>
  <name>Fence proxy</name>
  <description>The allow-list proxy: the only way out of a sandbox, also usable alone.</description>

  <dependencies>
    <dependency>
      <groupId>dev.fence4j</groupId>
      <artifactId>fence-api</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.fence4j</groupId>
      <artifactId>fence-shaded-guava</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.fence4j</groupId>
      <artifactId>fence-shaded-netty</artifactId>
    </dependency>
    <dependency>
      <groupId>com.google.re2j</groupId>
      <artifactId>re2j</artifactId>
      <version>1.8</version>
    </dependency>
    <dependency>
      <groupId>com.google.errorprone</groupId>
      <artifactId>error_prone_annotations</artifactId>
      <version>2.52.0</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <executions>
          <!-- Tests use JDK modules that the product does not, with -Dquick too. -->
          <execution>
            <id>default-testCompile</id>
            <configuration>
              <useModulePath>false</useModulePath>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <!-- mvn -pl fence-proxy -am verify -Pfuzz -DskipTests [-Dfuzz.seconds=N] [-Dfuzz.seed=N] -->
    <profile>
      <id>fuzz</id>
      <properties>
        <fuzz.seconds>120</fuzz.seconds>
        <!-- 0 picks a new one. -->
        <fuzz.seed>0</fuzz.seed>
      </properties>
      <dependencies>
        <dependency>
          <groupId>com.code-intelligence</groupId>
          <artifactId>jazzer</artifactId>
          <version>0.30.0</version>
          <scope>test</scope>
        </dependency>
      </dependencies>
      <build>
        <plugins>
          <plugin>
            <groupId>org.codehaus.mojo</groupId>
            <artifactId>exec-maven-plugin</artifactId>
            <configuration>
              <executable>${java.home}/bin/java</executable>
              <classpathScope>test</classpathScope>
              <workingDirectory>${project.build.directory}</workingDirectory>
            </configuration>
            <executions>
              <execution>
                <id>seed</id>
                <phase>verify</phase>
                <goals>
                  <goal>exec</goal>
                </goals>
                <configuration>
                  <commandlineArgs>-cp %classpath dev.fence4j.proxy.ProxyFuzzer corpus</commandlineArgs>
                </configuration>
              </execution>
              <execution>
                <id>fuzz</id>
                <phase>verify</phase>
                <goals>
                  <goal>exec</goal>
                </goals>
                <configuration>
                  <!-- Hooks are limited because the one for Unsafe fails in Netty. -->
                  <commandlineArgs>-Xmx256m -cp %classpath com.code_intelligence.jazzer.Jazzer
                    --target_class=dev.fence4j.proxy.ProxyFuzzer
                    --instrumentation_includes=dev.fence4j.*:dev.fence4j.proxy.**:dev.fence4j.shaded.netty.handler.codec.**
                    --custom_hook_includes=dev.fence4j.*:dev.fence4j.proxy.**:dev.fence4j.shaded.netty.handler.codec.**
                    -seed=${fuzz.seed} -max_total_time=${fuzz.seconds} -timeout=8 -max_len=2048 corpus</commandlineArgs>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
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
