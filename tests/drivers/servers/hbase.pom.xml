<?xml version="1.0" encoding="UTF-8"?>
<!-- Only names the jars of HBase and its REST gateway; hbase.mk has Maven copy them. -->
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>srload</groupId>
  <artifactId>hbase</artifactId>
  <version>0</version>
  <packaging>pom</packaging>

  <properties>
    <hbase.version>2.6.1</hbase.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.apache.hbase</groupId>
      <artifactId>hbase-server</artifactId>
      <version>${hbase.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.hbase</groupId>
      <artifactId>hbase-rest</artifactId>
      <version>${hbase.version}</version>
    </dependency>
  </dependencies>
</project>
