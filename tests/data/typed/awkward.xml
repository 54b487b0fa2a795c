<?xml version="1.0" encoding="UTF-8"?>
<!-- Names that C++ cannot take as they are. */ #error \ -->
<mapper namespace="odd-names.2nd &quot;try&quot;\">
  <resultMap id="names" type="com.acme.Outer$Self">
    <result property="class" column="a"/>
    <result property="errno" column="b"/>
    <result property="2fa" column="c"/>
    <result property="order-no" column="d"/>
    <result property="orderNo" column="e"/>
    <result property="数量" column="f"/>
    <result property="（*/&#10;#error ??/ \" column="g"/>
  </resultMap>
  <select id="operator" resultMap="names">
    SELECT 1 AS a, 2 AS b, 3 AS c, 4 AS d, 5 AS e, 6 AS f, 7 AS g /* */ -- \
  </select>
  <select id="by-name">SELECT COUNT(*) + 1 FROM customer WHERE name = #{first-name} OR id = #{new}</select>
  <select id="byName">SELECT 2</select>
  <select id="by_name">SELECT 3</select>
  <select id="why\">SELECT 4 AS n <if test="_parameter['a&#10;b\\'] != null"/></select>
</mapper>
