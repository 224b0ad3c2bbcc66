<?xml version="1.0" encoding="UTF-8"?>
<!-- Only names the jars of Hive's standalone metastore; stores/hive.mk has Maven copy them. -->
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>srload</groupId>
  <artifactId>metastore-parts</artifactId>
  <version>0</version>
  <packaging>pom</packaging>

  <dependencies>
    <!-- It runs with the jars of Hadoop that ../hadoop/pom.xml names. -->
    <dependency>
      <groupId>org.apache.hive</groupId>
      <artifactId>hive-standalone-metastore-server</artifactId>
      <version>4.0.1</version>
      <exclusions>
        <exclusion>
          <groupId>org.apache.hadoop</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>commons-cli</groupId>
      <artifactId>commons-cli</artifactId>
      <version>1.5.0</version>
    </dependency>
  </dependencies>
</project>
