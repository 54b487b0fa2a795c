<?xml version="1.0" encoding="UTF-8"?>
<mapper namespace="shop.Customer">
  <select id="findById" resultType="com.acme.Customer">SELECT * FROM customer WHERE id = #{id}</select>
  <select id="findByName" resultType="com.acme.Customer">SELECT * FROM customer WHERE name = #{name}</select>

  <select id="search" resultType="com.acme.Customer">
    SELECT * FROM customer
    <where>
      <if test="name != null and name != ''">
        <bind name="pattern" value="name + '%'"/>
        AND name LIKE #{pattern}
      </if>
      <if test="bornAfter != null">AND born > #{bornAfter}</if>
      <if test="onlyActive">AND active</if>
      <if test="ids != null and ids.size > 0">
        AND id IN <foreach collection="ids" item="id" open="(" separator="," close=")">#{id}</foreach>
      </if>
    </where>
    ORDER BY <choose><when test="sort != null">${sort}</when><otherwise>id</otherwise></choose>
  </select>

  <select id="count">SELECT COUNT(*) FROM customer</select>

  <select id="spending" resultType="map">
    SELECT c.name, o.kind, COUNT(l.sku) AS line_count, SUM(l.quantity * l.price) AS spent
    FROM customer c LEFT JOIN orders o ON o.customer_id = c.id LEFT JOIN line l ON l.order_id = o.id
    GROUP BY c.name, o.kind ORDER BY c.name
  </select>

  <resultMap id="referrer" type="Referrer">
    <id property="id" column="id"/>
    <collection property="referred" select="referredBy" column="id"/>
  </resultMap>
  <select id="referredBy" resultMap="referrer">SELECT id, name FROM customer WHERE referrer_id = #{id} ORDER BY id</select>

  <insert id="insert" parameterType="com.acme.Customer" useGeneratedKeys="true" keyProperty="id">
    INSERT INTO customer (name, referrer_id, active, born) VALUES (#{name}, #{referrerId}, #{active}, #{born})
  </insert>
  <update id="update" parameterType="com.acme.Customer">
    UPDATE customer SET name = #{name}, active = #{active} WHERE id = #{id}
  </update>
  <delete id="delete">DELETE FROM customer WHERE id = #{id}</delete>
</mapper>
