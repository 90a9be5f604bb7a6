<?xml version="1.0" encoding="UTF-8"?>
<!-- Only names the jars that jena.py runs. Nothing is built from it. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>ontic.bench</groupId>
  <artifactId>peers</artifactId>
  <version>0</version>
  <properties>
    <jena.version>6.2.0</jena.version>
  </properties>
  <dependencies>
    <dependency>
      <groupId>org.apache.jena</groupId>
      <artifactId>jena-shacl</artifactId>
      <version>${jena.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.jena</groupId>
      <artifactId>jena-tdb2</artifactId>
      <version>${jena.version}</version>
    </dependency>
  </dependencies>
</project>
