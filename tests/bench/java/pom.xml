<?xml version="1.0" encoding="UTF-8"?>
<!-- Only names the jars of the Java SDK of StarRocks; java.mk has Maven copy them. -->
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>srload</groupId>
  <artifactId>bench-java</artifactId>
  <version>0</version>
  <packaging>pom</packaging>

  <dependencies>
    <dependency>
      <groupId>com.starrocks</groupId>
      <artifactId>starrocks-stream-load-sdk</artifactId>
      <version>1.0</version>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-nop</artifactId>
      <version>1.7.36</version>
    </dependency>
  </dependencies>
</project>
