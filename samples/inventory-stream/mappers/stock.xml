<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE mapper PUBLIC "-//mybatis.org//DTD Mapper 3.0//EN" "https://mybatis.org/dtd/mybatis-3-mapper.dtd">
<!-- Written for one table. Nothing here knows about shards. -->
<mapper namespace="stock">

  <insert id="record">
    INSERT INTO st_stock_stream (warehouse_no, sku, reason, quantity, moved_at)
    VALUES (#{warehouseNo}, #{sku}, #{reason}, #{quantity}, #{movedAt})
  </insert>

  <select id="level" resultType="long">
    SELECT SUM(quantity) FROM st_stock_stream WHERE warehouse_no = #{warehouseNo} AND sku = #{sku}
  </select>

  <select id="recent" resultType="Movement">
    SELECT warehouse_no, sku, reason, quantity, moved_at
    FROM st_stock_stream
    <where>
      <if test="warehouses != null and !warehouses.isEmpty()">
        warehouse_no IN
        <foreach collection="warehouses" item="warehouse" open="(" separator="," close=")">#{warehouse}</foreach>
      </if>
    </where>
    ORDER BY moved_at DESC
    LIMIT #{count}
  </select>

  <resultMap id="dailyTotals" type="DailyTotals">
    <id property="day" column="moved_on"/>
    <collection property="totals" javaType="list" ofType="Total">
      <id property="reason" column="reason"/>
      <result property="movements" column="movements"/>
      <result property="quantity" column="quantity"/>
    </collection>
  </resultMap>

  <select id="dailyTotals" resultMap="dailyTotals">
    SELECT DATE(moved_at) AS moved_on, reason, COUNT(*) AS movements, SUM(quantity) AS quantity
    FROM st_stock_stream
    GROUP BY DATE(moved_at), reason
    ORDER BY moved_on, reason
  </select>

</mapper>
