#include <fmt/core.h>
#include <tinyxml2.h>

#include <sqlweave/mapper/errors.hpp>
#include <sqlweave/xml/mapper_loader.hpp>

#include "tests/bench/harness.hpp"

namespace sqlweave::bench {
namespace {

constexpr int column_count = 14;

/// `pattern` once for each column, with `{0}` as the column and `{1}` as its property.
std::string each_column(std::string_view pattern, int table) {
  std::string out;
  for (int column = 0; column < column_count; ++column) {
    out += fmt::format(fmt::runtime(pattern), fmt::format("field_{}_{}", table, column),
                       fmt::format("field{}x{}", table, column));
  }
  return out;
}

/// The usual create, read, update and delete statements for one table. No two tables share a property's name.
std::string crud_mapper(int table) {
  const auto each = [table](std::string_view pattern) { return each_column(pattern, table); };
  return fmt::format(
      R"xml(<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE mapper PUBLIC "-//mybatis.org//DTD Mapper 3.0//EN" "https://mybatis.org/dtd/mybatis-3-mapper.dtd">
<mapper namespace="com.acme.shop.mapper.Table{0}Mapper">
  <resultMap id="row" type="com.acme.shop.model.Table{0}">
    <id column="id" property="id" jdbcType="BIGINT"/>{1}
  </resultMap>
  <sql id="columns">{2} id</sql>
  <select id="findById" parameterType="long" resultMap="row">
    SELECT <include refid="columns"/> FROM table_{0} WHERE id = #{{id,jdbcType=BIGINT}}
  </select>
  <!-- 按条件查询 -->
  <select id="search" resultMap="row">
    SELECT <include refid="columns"/> FROM table_{0}
    <where>{3}
    </where>
    ORDER BY id DESC
  </select>
  <select id="count" resultType="long">SELECT COUNT(*) FROM table_{0} WHERE id &gt; #{{after}}</select>
  <insert id="insert" useGeneratedKeys="true" keyProperty="id">
    INSERT INTO table_{0} ({2} id)
    VALUES ({4} #{{id}})
  </insert>
  <update id="updateSelective">
    UPDATE table_{0}
    <set>{5}
    </set>
    WHERE id = #{{id}}
  </update>
  <delete id="deleteByIds">
    DELETE FROM table_{0} WHERE id IN
    <foreach collection="list" item="id" open="(" separator="," close=")">#{{id}}</foreach>
  </delete>
</mapper>
)xml",
      table, each("\n    <result column=\"{0}\" property=\"{1}\" jdbcType=\"VARCHAR\"/>"), each(" {0},"),
      each("\n      <if test=\"{1} != null and {1} != ''\">AND {0} = #{{{1}}}</if>"),
      each("\n      #{{{1},jdbcType=VARCHAR}},"),
      each("\n      <if test=\"{1} != null\">\n        {0} = #{{{1},jdbcType=VARCHAR}},\n      </if>"));
}

/// Keeps every tree until the end, as a loader must. Returns the number of statements.
std::uint64_t parse_only(const std::vector<MapperSource>& sources) {
  std::vector<tinyxml2::XMLDocument> documents(sources.size());
  std::uint64_t statements = 0;
  for (std::size_t index = 0; index < sources.size(); ++index) {
    const auto& text = sources[index].text;
    if (!text || documents[index].Parse(text->data(), text->size()) != tinyxml2::XML_SUCCESS) {
      throw ConfigError("tinyxml2 cannot parse " + sources[index].name);
    }
    for (const auto* each = documents[index].RootElement()->FirstChildElement(); each != nullptr;
         each = each->NextSiblingElement()) {
      const std::string_view name = each->Name();
      statements += name != "sql" && name != "resultMap" ? 1U : 0U;
    }
  }
  return statements;
}

std::uint64_t load(const std::vector<MapperSource>& sources) {
  Problems problems;
  const StatementCatalog catalog = load_mappers(sources, {.dialect = Dialect::mysql}, problems);
  if (!problems.empty()) {
    throw ConfigError(problems);
  }
  return catalog.statements().size();
}

SQLWEAVE_BENCHMARK(load_mappers) {
  for (const int tables : {100, 2700}) {
    std::vector<MapperSource> sources;
    sources.reserve(static_cast<std::size_t>(tables));
    for (int table = 0; table < tables; ++table) {
      sources.push_back({fmt::format("Table{}Mapper.xml", table), crud_mapper(table)});
    }
    report.compare({.title = fmt::format("loading {} mappers, {} statements", tables, tables * 6),
                    .contenders = {{"tinyxml2's parse alone", [&](std::size_t) { return parse_only(sources); }},
                                   {"sqlweave", [&](std::size_t) { return load(sources); }, 4.0}},
                    .rounds = tables > 1000 ? 5U : 21U,
                    .operations = 1});
  }
}

}  // namespace
}  // namespace sqlweave::bench
