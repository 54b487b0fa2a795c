<?xml version="1.0" encoding="UTF-8"?>
<!-- No statement but the first mentions the tenant. -->
<mapper namespace="shop">
  <update id="createTables">
    CREATE TABLE country (code CHAR(2) PRIMARY KEY, name VARCHAR(40));
    CREATE TABLE customer (tenant_id INT, id INT, name VARCHAR(40), country CHAR(2), PRIMARY KEY (tenant_id, id));
    CREATE TABLE invoice (tenant_id INT, id INT, customer_id INT, cents BIGINT, PRIMARY KEY (tenant_id, id));
    INSERT INTO country VALUES ('NO', 'Norway'), ('PE', 'Peru')
  </update>

  <insert id="addCustomer">
    INSERT INTO customer (id, name, country) VALUES (#{id}, #{name}, #{country})
  </insert>

  <insert id="addInvoice">
    INSERT INTO invoice (id, customer_id, cents) VALUES (#{id}, #{customerId}, #{cents})
  </insert>

  <select id="turnover" resultType="map">
    SELECT c.name, COALESCE(SUM(i.cents), 0) AS cents
    FROM customer c
    JOIN country k ON k.code = c.country
    LEFT JOIN invoice i ON i.customer_id = c.id
    WHERE k.name = #{search} OR c.name = #{search}
    GROUP BY c.name ORDER BY c.name
  </select>
</mapper>
