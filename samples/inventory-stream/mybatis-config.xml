<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE configuration PUBLIC "-//mybatis.org//DTD Config 3.0//EN" "https://mybatis.org/dtd/mybatis-3-config.dtd">
<configuration>
  <plugins>
    <plugin interceptor="SqlMarking">
      <property name="application" value="wms"/>
    </plugin>
    <plugin interceptor="TableSharding">
      <property name="shardingTables" value="st_stock_stream:128"/>
      <property name="shardingColumn" value="warehouse_no"/>
      <property name="calculator" value="leastLoaded"/>
      <!-- Every switch of policy waits this long. The default is 1000. -->
      <property name="policyLeaseMillis" value="100"/>
    </plugin>
  </plugins>
  <environments default="demo">
    <environment id="demo">
      <transactionManager type="JDBC"/>
      <dataSource type="POOLED">
        <property name="url" value="${url}"/>
      </dataSource>
    </environment>
  </environments>
  <mappers>
    <mapper resource="mappers/stock.xml"/>
  </mappers>
</configuration>
