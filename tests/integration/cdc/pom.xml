<?xml version="1.0" encoding="UTF-8"?>
<!-- Only names the jars of the broker and of Debezium; cdc.mk has Maven copy them. -->
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>srload</groupId>
  <artifactId>real-parts</artifactId>
  <version>0</version>
  <packaging>pom</packaging>

  <properties>
    <debezium.version>3.7.1.Final</debezium.version>
    <kafka.version>4.3.1</kafka.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.apache.kafka</groupId>
      <artifactId>kafka_2.13</artifactId>
      <version>${kafka.version}</version>
    </dependency>
    <dependency>
      <groupId>io.debezium</groupId>
      <artifactId>debezium-embedded</artifactId>
      <version>${debezium.version}</version>
    </dependency>
    <dependency>
      <groupId>io.debezium</groupId>
      <artifactId>debezium-connector-mysql</artifactId>
      <version>${debezium.version}</version>
    </dependency>
    <dependency>
      <groupId>io.debezium</groupId>
      <artifactId>debezium-connector-postgres</artifactId>
      <version>${debezium.version}</version>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
      <version>1.7.36</version>
    </dependency>
  </dependencies>
</project>
