#include "tests/docs/shop.hpp"

namespace sqlweave::docs {
namespace {

SessionFactoryBuilder furnish(const Folder& folder, std::string_view more_mappers, const std::string& more_sql) {
  run_sql("app.db",
          "CREATE TABLE item (id INTEGER PRIMARY KEY, sku TEXT NOT NULL, price DECIMAL(10, 2) NOT NULL DEFAULT 0, "
          "reserved INT NOT NULL DEFAULT 0);"
          "INSERT INTO item (id, sku, price) VALUES (7, 'BOLT-8', 0.35), (8, 'NUT-8', 0.1);" +
              more_sql);
  folder.write("mappers/item.xml", R"(<mapper namespace="inventory.Item">
    <select id="findById">SELECT id, sku, price FROM item WHERE id = #{id}</select>
    <select id="findByIds">SELECT id, sku, price FROM item WHERE id IN (#{ids}) ORDER BY id</select>
    <select id="search">
      SELECT id, sku, price FROM item <where><if test="sku != null">sku = #{sku}</if></where> ORDER BY id
    </select>
    <select id="scan">SELECT id, sku, price FROM item ORDER BY id</select>
    <select id="count">SELECT COUNT(*) FROM item</select>
    <insert id="insert" useGeneratedKeys="true" keyProperty="id">
      INSERT INTO item (sku, price) VALUES (#{sku}, #{price})
    </insert>
    <update id="reprice">UPDATE item SET price = price * #{factor}</update>
    <update id="reserve">UPDATE item SET reserved = reserved + 1 WHERE id = #{id}</update>
  </mapper>)");
  if (!more_mappers.empty()) {
    folder.write("mappers/more.xml", more_mappers);
  }
  SessionFactoryBuilder builder;
  builder.configuration_file(folder.write("mybatis-config.xml", R"(<configuration>
    <settings><setting name="metrics" value="true"/></settings>
    <environments default="dev"><environment id="dev">
      <dataSource type="POOLED"><property name="url" value="jdbc:sqlite:app.db"/></dataSource>
    </environment></environments>
    <mappers><mapper resource="mappers/*.xml"/></mappers>
  </configuration>)"));
  return builder;
}

}  // namespace

Shop::Shop(std::string_view more_mappers, const std::string& more_sql)
    : builder(furnish(*this, more_mappers, more_sql)), factory(builder.build()), db(factory.open_session()) {}

}  // namespace sqlweave::docs
