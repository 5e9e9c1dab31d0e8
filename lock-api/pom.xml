<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.holdfast</groupId>
    <artifactId>holdfast-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>lock-api</artifactId>
  <name>Holdfast lock-api</name>
  <description>The API, the SPI, the engine and the in-process store</description>

  <dependencies>
    <dependency>
      <groupId>com.tngtech.archunit</groupId>
      <artifactId>archunit</artifactId>
      <version>1.5.1</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <executions>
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
    <!-- ./mvnw -pl lock-api -Pmutations test-compile pitest:mutationCoverage
         -DtargetClasses='dev.holdfast.local.LocalLock*' narrows it. The report is in target/pit-reports. -->
    <profile>
      <id>mutations</id>
      <properties>
        <targetClasses>dev.holdfast.client.*,dev.holdfast.recipes.*,dev.holdfast.local.*,dev.holdfast.migration.*,dev.holdfast.routing.*,dev.holdfast.session.*,dev.holdfast.store.*,dev.holdfast.runtime.*</targetClasses>
      </properties>
      <build>
        <plugins>
          <plugin>
            <groupId>org.pitest</groupId>
            <artifactId>pitest-maven</artifactId>
            <version>1.30.2</version>
            <configuration>
              <targetTests>dev.holdfast.*</targetTests>
              <excludedTestClasses>*.ContentionTest</excludedTestClasses>
              <jvmArgs>
                <jvmArg>-Dschedules=10</jvmArg>
                <jvmArg>-XX:TieredStopAtLevel=1</jvmArg>
                <jvmArg>-XX:+UseSerialGC</jvmArg>
                <jvmArg>-Xmx512m</jvmArg>
              </jvmArgs>
              <timeoutConstant>1000</timeoutConstant>
              <outputFormats>CSV,HTML</outputFormats>
            </configuration>
            <dependencies>
              <dependency>
                <groupId>org.pitest</groupId>
                <artifactId>pitest-junit5-plugin</artifactId>
                <version>1.2.3</version>
              </dependency>
            </dependencies>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
