<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>onebit.os</groupId>
    <artifactId>parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>box-agent</artifactId>
  <description>The program that runs on a box: the agent and the gateway.</description>

  <dependencies>
    <dependency>
      <groupId>onebit.os</groupId>
      <artifactId>common</artifactId>
      <version>${project.version}</version>
      <exclusions>
        <!-- Progress bars are for a terminal, and the box's program has none. -->
        <exclusion>
          <groupId>me.tongfei</groupId>
          <artifactId>progressbar</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <!-- The gateway's HTTP. A boot waits for it, and this library starts with few classes. -->
    <dependency>
      <groupId>org.apache.httpcomponents.core5</groupId>
      <artifactId>httpcore5</artifactId>
      <version>5.5.1</version>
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

  <!-- target/box is what an image gets. -->
  <build>
    <plugins>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <executions>
          <execution>
            <id>default-jar</id>
            <configuration>
              <outputDirectory>${project.build.directory}/box</outputDirectory>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <executions>
          <execution>
            <phase>prepare-package</phase>
            <goals>
              <goal>copy-dependencies</goal>
            </goals>
            <configuration>
              <includeScope>runtime</includeScope>
              <outputDirectory>${project.build.directory}/box</outputDirectory>
              <overWriteReleases>true</overWriteReleases>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
