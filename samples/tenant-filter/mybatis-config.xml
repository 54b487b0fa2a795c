<?xml version="1.0" encoding="UTF-8"?>
<configuration>
  <properties>
    <property name="pluginFolder" value="build"/>
  </properties>
  <plugins>
    <library path="${pluginFolder}/libtenant-filter.so"/>
    <plugin interceptor="TenantFilter">
      <property name="column" value="tenant_id"/>
      <property name="type" value="integer"/>
      <!-- The command serves one tenant. An application leaves this out, and tags each session. -->
      <property name="tenant" value="${tenant}"/>
      <property name="sharedTables" value="country"/>
      <property name="unfilteredStatements" value="shop.createTables"/>
    </plugin>
  </plugins>
  <environments default="demo">
    <environment id="demo">
      <transactionManager type="JDBC"/>
      <dataSource type="POOLED">
        <property name="url" value="jdbc:sqlite:shop.db"/>
      </dataSource>
    </environment>
  </environments>
  <mappers>
    <mapper resource="shop.xml"/>
  </mappers>
</configuration>
