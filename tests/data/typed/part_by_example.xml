<?xml version="1.0" encoding="UTF-8"?>
<!-- Reads an Example the way that MyBatis Generator's mappers do. -->
<mapper namespace="com.acme.dao.PartMapper">
  <resultMap id="BaseResultMap" type="com.acme.model.Part">
    <id column="id" jdbcType="BIGINT" property="id"/>
    <result column="part_no" jdbcType="VARCHAR" property="partNo"/>
    <result column="weight" jdbcType="INTEGER" property="weight"/>
  </resultMap>

  <sql id="groups">
    <where>
      <foreach collection="${source}" item="criteria" separator="or">
        <if test="criteria.valid">
          <trim prefix="(" prefixOverrides="and" suffix=")">
            <foreach collection="criteria.criteria" item="criterion">
              and ${criterion.condition}
              <choose>
                <when test="criterion.noValue"/>
                <when test="criterion.singleValue">#{criterion.value}</when>
                <when test="criterion.betweenValue">#{criterion.value} and #{criterion.secondValue}</when>
                <when test="criterion.listValue">
                  <foreach collection="criterion.value" item="listItem" open="(" separator="," close=")">#{listItem}</foreach>
                </when>
              </choose>
            </foreach>
          </trim>
        </if>
      </foreach>
    </where>
  </sql>
  <sql id="Example_Where_Clause">
    <if test="_parameter != null">
      <include refid="groups"><property name="source" value="oredCriteria"/></include>
    </if>
  </sql>
  <sql id="Update_By_Example_Where_Clause">
    <if test="_parameter != null">
      <include refid="groups"><property name="source" value="example.oredCriteria"/></include>
    </if>
  </sql>

  <select id="selectByExample" parameterType="com.acme.model.PartExample" resultMap="BaseResultMap">
    select <if test="distinct">distinct</if> id, part_no, weight from part
    <include refid="Example_Where_Clause"/>
    <if test="orderByClause != null">order by ${orderByClause}</if>
    <if test="limit != null">limit ${limit}</if>
  </select>
  <select id="selectWeights" parameterType="com.acme.model.PartExample" resultType="java.lang.Integer">
    select <if test="distinct">distinct</if> weight from part <include refid="Example_Where_Clause"/>
  </select>
  <select id="countByExample" parameterType="com.acme.model.PartExample" resultType="java.lang.Long">
    select count(*) from part <include refid="Example_Where_Clause"/>
  </select>
  <delete id="deleteByExample" parameterType="com.acme.model.PartExample">
    delete from part <include refid="Example_Where_Clause"/>
  </delete>
  <update id="updateByExampleSelective" parameterType="map">
    update part
    <set>
      <if test="row.partNo != null">part_no = #{row.partNo,jdbcType=VARCHAR},</if>
      <if test="row.weight != null">weight = #{row.weight,jdbcType=INTEGER},</if>
    </set>
    <include refid="Update_By_Example_Where_Clause"/>
  </update>
  <update id="updateByExample" parameterType="map">
    update part set part_no = #{record.partNo,jdbcType=VARCHAR}, weight = #{record.weight,jdbcType=INTEGER}
    <include refid="Update_By_Example_Where_Clause"/>
  </update>
  <insert id="insert" parameterType="com.acme.model.Part">
    insert into part (id, part_no, weight)
    values (#{id,jdbcType=BIGINT}, #{partNo,jdbcType=VARCHAR}, #{weight,jdbcType=INTEGER})
  </insert>
</mapper>
