<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE mapper PUBLIC "-//mybatis.org//DTD Mapper 3.0//EN" "https://mybatis.org/dtd/mybatis-3-mapper.dtd">
<mapper namespace="tables">

  <update id="create">
    CREATE TABLE st_stock_stream (
      <choose>
        <when test="_databaseId == 'sqlite'">id INTEGER PRIMARY KEY AUTOINCREMENT, moved_at TEXT NOT NULL,</when>
        <when test="_databaseId == 'mysql'">id BIGINT PRIMARY KEY AUTO_INCREMENT, moved_at DATETIME(6) NOT NULL,</when>
        <otherwise>id BIGSERIAL PRIMARY KEY, moved_at TIMESTAMP NOT NULL,</otherwise>
      </choose>
      warehouse_no VARCHAR(16) NOT NULL,
      sku VARCHAR(32) NOT NULL,
      reason VARCHAR(16) NOT NULL,
      quantity INTEGER NOT NULL
    )
  </update>

  <update id="index">CREATE INDEX st_stock_stream_by_sku ON st_stock_stream (warehouse_no, sku)</update>

  <select id="list" resultType="string" databaseId="sqlite">
    SELECT LOWER(name) FROM sqlite_master WHERE type IN ('table', 'view')
  </select>
  <select id="list" resultType="string" databaseId="mysql">
    SELECT LOWER(table_name) FROM information_schema.tables WHERE table_schema = DATABASE()
  </select>
  <select id="list" resultType="string" databaseId="postgresql">
    SELECT LOWER(table_name) FROM information_schema.tables WHERE table_schema = ANY (current_schemas(false))
  </select>

  <update id="drop">DROP TABLE ${table}</update>

</mapper>
