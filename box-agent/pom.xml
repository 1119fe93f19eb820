<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>onebit.os</groupId>
    <artifactId>parent</artifactId>
    <version>0.2.0</version>
  </parent>
  <artifactId>box-agent</artifactId>
  <description>The program that runs on a box: the agent and the gateway.</description>

  <properties>
    <box.classes>${project.build.directory}/classes-for-box</box.classes>
    <box.folder>${project.build.directory}/box</box.folder>
  </properties>

  <dependencies>
    <dependency>
      <groupId>onebit.os</groupId>
      <artifactId>common</artifactId>
      <version>${project.version}</version>
    </dependency>
    <!-- The gateway's HTTP. A boot waits for it, and this library starts with few classes. -->
    <dependency>
      <groupId>org.apache.httpcomponents.core5</groupId>
      <artifactId>httpcore5</artifactId>
      <version>5.5.1</version>
    </dependency>
    <dependency>
      <groupId>io.nayuki</groupId>
      <artifactId>qrcodegen</artifactId>
      <version>1.8.0</version>
    </dependency>
    <!-- Another implementation, which reads the screen's QR code in the tests. -->
    <dependency>
      <groupId>com.google.zxing</groupId>
      <artifactId>core</artifactId>
      <version>3.5.4</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>onebit.os</groupId>
      <artifactId>common</artifactId>
      <version>${project.version}</version>
      <type>test-jar</type>
      <scope>test</scope>
    </dependency>
    <!-- For its file system that wraps another, on which the tests cut the power and fill the disk. -->
    <dependency>
      <groupId>org.apache.lucene</groupId>
      <artifactId>lucene-test-framework</artifactId>
      <version>10.6.0</version>
      <scope>test</scope>
      <exclusions>
        <exclusion>
          <groupId>*</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>org.apache.lucene</groupId>
      <artifactId>lucene-core</artifactId>
      <version>10.6.0</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <!-- target/box is what an image gets: this module and common as one jar, and the libraries with their list. -->
  <build>
    <plugins>
      <!-- A pinned compiler, so that an image's bytes do not depend on the JDK that runs Maven. -->
      <plugin>
        <artifactId>maven-antrun-plugin</artifactId>
        <version>3.2.0</version>
        <dependencies>
          <dependency>
            <groupId>org.eclipse.jdt</groupId>
            <artifactId>ecj</artifactId>
            <version>${ecj.version}</version>
          </dependency>
        </dependencies>
        <executions>
          <execution>
            <phase>prepare-package</phase>
            <goals>
              <goal>run</goal>
            </goals>
            <configuration>
              <target>
                <delete dir="${box.classes}"/>
                <java classname="org.eclipse.jdt.internal.compiler.batch.Main" classpathref="maven.plugin.classpath"
                      fork="true" failonerror="true" logError="true">
                  <jvmarg line="-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"/>
                  <arg line="--release ${maven.compiler.release} -encoding UTF-8 -proc:none -properties ecj.properties -nowarn"/>
                  <arg value="-classpath"/>
                  <arg pathref="maven.compile.classpath"/>
                  <arg value="-d"/>
                  <arg file="${box.classes}"/>
                  <arg line="../common/src/main/java src/main/java"/>
                </java>
                <delete file="${box.folder}/box.jar"/>
                <mkdir dir="${box.folder}"/>
                <zip destfile="${box.folder}/box.jar" basedir="${box.classes}">
                  <fileset dir="../common/src/main/resources" erroronmissingdir="false"/>
                  <fileset dir="src/main/resources" erroronmissingdir="false"/>
                </zip>
              </target>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <executions>
          <execution>
            <id>box</id>
            <phase>prepare-package</phase>
            <goals>
              <goal>copy-dependencies</goal>
              <goal>list</goal>
            </goals>
            <configuration>
              <includeScope>runtime</includeScope>
              <excludeGroupIds>onebit.os</excludeGroupIds>
              <!-- Progress bars are for a terminal, and the annotations are for compilers. -->
              <excludeArtifactIds>annotations,jline,jline-native,jline-terminal,jspecify,progressbar</excludeArtifactIds>
              <outputDirectory>${box.folder}</outputDirectory>
              <outputFile>${box.folder}/libraries.txt</outputFile>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
