<mapper namespace="shop.Item">
  <select id="label" resultType="string">
    SELECT 'first ' || sku FROM item WHERE id = #{id}
  </select>
</mapper>
