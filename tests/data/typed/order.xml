<?xml version="1.0" encoding="UTF-8"?>
<mapper namespace="shop.Order">
  <resultMap id="order" type="Order">
    <id property="id" column="id"/>
    <result property="payment.time" column="paid_at"/>
    <association property="buyer" javaType="Buyer" columnPrefix="buyer_">
      <id property="name" column="name"/>
    </association>
    <collection property="lines" ofType="Line">
      <id property="sku" column="sku"/>
      <result property="quantity" column="quantity"/>
      <result property="price" column="price"/>
    </collection>
    <discriminator column="kind" javaType="string">
      <case value="parcel"><result property="weight" column="weight"/></case>
      <case value="download"><result property="receipt" column="receipt"/></case>
    </discriminator>
  </resultMap>
  <select id="ofCustomer" resultMap="order">
    SELECT o.*, c.name AS buyer_name, l.sku, l.quantity, l.price
    FROM orders o JOIN customer c ON c.id = o.customer_id LEFT JOIN line l ON l.order_id = o.id
    WHERE o.customer_id = #{customerId} ORDER BY o.id, l.sku
  </select>

  <resultMap id="packingList" type="PackingList">
    <constructor><idArg column="id" javaType="long"/></constructor>
    <collection property="skus" ofType="string"><result column="sku"/></collection>
  </resultMap>
  <select id="packingList" resultMap="packingList">
    SELECT o.id, l.sku FROM orders o LEFT JOIN line l ON l.order_id = o.id WHERE o.id = #{id} ORDER BY l.sku
  </select>

  <resultMap id="account" type="Account">
    <id property="id" column="id"/>
    <collection property="invoices" select="invoices" column="id"/>
  </resultMap>
  <resultMap id="invoice" type="Invoice">
    <id property="id" column="id"/>
    <association property="account" select="account" column="customer_id"/>
  </resultMap>
  <select id="account" resultMap="account">SELECT id FROM customer WHERE id = #{id}</select>
  <select id="invoices" resultMap="invoice">SELECT id, customer_id FROM orders WHERE customer_id = #{id}</select>

  <select id="dearest">SELECT MAX(price) FROM line WHERE quantity BETWEEN #{least} AND #{most}</select>

  <insert id="insert" useGeneratedKeys="true" keyProperty="id">
    INSERT INTO orders (customer_id, kind, paid_at, weight, receipt)
    VALUES (#{customerId}, #{kind}, #{paidAt}, #{weight}, #{receipt})
  </insert>
  <insert id="addLines">
    INSERT INTO line VALUES
    <foreach collection="lines" item="line" separator=",">(#{orderId}, #{line.sku}, #{line.quantity}, #{line.price})</foreach>
  </insert>
  <insert id="insertAll" useGeneratedKeys="true" keyProperty="id">
    INSERT INTO orders (customer_id, kind) VALUES
    <foreach collection="list" item="order" separator=",">(#{order.customerId}, #{order.kind})</foreach>
  </insert>
  <insert id="addPart">
    <selectKey keyProperty="id" order="BEFORE" resultType="long">SELECT COALESCE(MAX(id), 0) + 1 FROM part</selectKey>
    INSERT INTO part (id, part_no) VALUES (#{id}, #{partNo})
  </insert>
</mapper>
