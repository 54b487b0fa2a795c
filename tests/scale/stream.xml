<?xml version="1.0" encoding="UTF-8"?>
<mapper namespace="stream">
  <update id="create">
    CREATE TABLE st_stock_stream (
      <choose>
        <when test="_databaseId == 'sqlite'">id INTEGER PRIMARY KEY, moved_at TEXT NOT NULL,</when>
        <when test="_databaseId == 'mysql'">id BIGINT PRIMARY KEY, moved_at DATETIME(6) NOT NULL,</when>
        <otherwise>id BIGINT PRIMARY KEY, moved_at TIMESTAMP NOT NULL,</otherwise>
      </choose>
      warehouse_no VARCHAR(16) NOT NULL,
      sku VARCHAR(32) NOT NULL,
      reason VARCHAR(16) NOT NULL,
      quantity INTEGER NOT NULL
    );
    CREATE INDEX st_stock_stream_by_time ON st_stock_stream (warehouse_no, moved_at)
  </update>

  <insert id="insert">
    INSERT INTO st_stock_stream (id, moved_at, warehouse_no, sku, reason, quantity)
    VALUES (#{id}, #{movedAt}, #{warehouseNo}, #{sku}, #{reason}, #{quantity})
  </insert>

  <sql id="one">WHERE warehouse_no = #{warehouseNo} AND id = #{id}</sql>
  <select id="find">SELECT * FROM st_stock_stream <include refid="one"/></select>
  <update id="correct">UPDATE st_stock_stream SET quantity = quantity + 1 <include refid="one"/></update>
  <delete id="remove">DELETE FROM st_stock_stream <include refid="one"/></delete>

  <select id="scan">SELECT * FROM st_stock_stream</select>
</mapper>
