<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>onebit.os</groupId>
  <artifactId>parent</artifactId>
  <version>0.2.0</version>
  <packaging>pom</packaging>
  <name>1bit OS</name>

  <modules>
    <module>common</module>
    <module>box-agent</module>
    <module>image-builder</module>
    <module>vm-tests</module>
  </modules>

  <properties>
    <!-- ./run-tests runs these only with its option "long". -->
    <excludedGroups>long</excludedGroups>
    <!-- Many tests wait for child processes and servers, so two test classes run at once. -->
    <forkCount>2</forkCount>
    <ecj.version>3.47.0</ecj.version>
    <maven.compiler.release>25</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <project.build.outputTimestamp>2027-01-01T00:00:00Z</project.build.outputTimestamp>
    <!-- Our buffers come from Io.littleEndian, which wraps a whole array; the check cannot see that. -->
    <errorprone.checks>-Xplugin:ErrorProne -Xep:ByteBufferBackingArray:OFF</errorprone.checks>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
      <version>5.14.5</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.assertj</groupId>
      <artifactId>assertj-core</artifactId>
      <version>3.27.7</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-resources-plugin</artifactId>
          <version>3.5.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-compiler-plugin</artifactId>
          <version>3.16.0</version>
          <configuration>
            <proc>none</proc>
            <compilerArgs>
              <!-- The default makes a class at run time for each kind of concatenation, which slows a short run. -->
              <arg>-XDstringConcat=inline</arg>
            </compilerArgs>
          </configuration>
        </plugin>
        <plugin>
          <artifactId>maven-jar-plugin</artifactId>
          <version>3.5.1</version>
        </plugin>
        <plugin>
          <artifactId>maven-dependency-plugin</artifactId>
          <version>3.11.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-surefire-plugin</artifactId>
          <version>3.5.6</version>
          <configuration>
            <argLine>
              -XX:+UseSerialGC -XX:+UnlockDiagnosticVMOptions -XX:-DisplayVMOutput
              -XX:CompilerDirectivesFile=${maven.multiModuleProjectDirectory}/scripts/compiler.json
              --enable-native-access=ALL-UNNAMED -Donebit.home=${maven.multiModuleProjectDirectory}
            </argLine>
            <environmentVariables>
              <LC_ALL>C.UTF-8</LC_ALL>
              <!-- Tests get packages from the host's mirror or ONEBIT_OS_MIRROR, and never from these. -->
              <ONEBIT_OS_PUBLIC_MIRRORS>http://127.0.0.1:1/</ONEBIT_OS_PUBLIC_MIRRORS>
              <ONEBIT_OS_SNAPSHOTS>http://127.0.0.1:1/</ONEBIT_OS_SNAPSHOTS>
            </environmentVariables>
          </configuration>
        </plugin>
        <plugin>
          <groupId>com.diffplug.spotless</groupId>
          <artifactId>spotless-maven-plugin</artifactId>
          <version>3.11.0</version>
          <configuration>
            <java>
              <palantirJavaFormat>
                <version>2.103.0</version>
              </palantirJavaFormat>
            </java>
          </configuration>
        </plugin>
      </plugins>
    </pluginManagement>
  </build>

  <profiles>
    <!-- Off by default, so that a first "./1bit-os" does not download and run the linters. -->
    <profile>
      <id>lint</id>
      <properties>
        <maven.compiler.failOnWarning>true</maven.compiler.failOnWarning>
      </properties>
      <build>
        <plugins>
          <plugin>
            <groupId>com.diffplug.spotless</groupId>
            <artifactId>spotless-maven-plugin</artifactId>
            <executions>
              <execution>
                <phase>validate</phase>
                <goals>
                  <goal>check</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <artifactId>maven-compiler-plugin</artifactId>
            <configuration>
              <showWarnings>true</showWarnings>
              <compilerArgs combine.children="append">
                <arg>-XDcompilePolicy=simple</arg>
                <arg>--should-stop=ifError=FLOW</arg>
                <arg>-Xlint:all,-processing,-serial,-classfile,-path</arg>
              </compilerArgs>
              <annotationProcessorPaths>
                <path>
                  <groupId>com.google.errorprone</groupId>
                  <artifactId>error_prone_core</artifactId>
                  <version>2.53.0</version>
                </path>
                <path>
                  <groupId>com.uber.nullaway</groupId>
                  <artifactId>nullaway</artifactId>
                  <version>0.14.4</version>
                </path>
              </annotationProcessorPaths>
            </configuration>
            <executions>
              <execution>
                <id>default-compile</id>
                <configuration>
                  <compilerArgs combine.children="append">
                    <arg>${errorprone.checks} -Xep:NullAway:ERROR -XepOpt:NullAway:AnnotatedPackages=onebit.os -XepOpt:NullAway:JSpecifyMode=true</arg>
                  </compilerArgs>
                </configuration>
              </execution>
              <execution>
                <id>default-testCompile</id>
                <configuration>
                  <compilerArgs combine.children="append">
                    <arg>${errorprone.checks} -Xep:NullAway:OFF -XepOpt:NullAway:AnnotatedPackages=onebit.os</arg>
                  </compilerArgs>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
