#include "tests/docs/example.hpp"

// The page's own.
#include "declarations.inc"

struct Surroundings : docs::Folder {
  static constexpr const char* by_example = R"xml(<mapper namespace="generated"><select id="selectByExample">
    SELECT id, sku FROM item WHERE
    <foreach collection="oredCriteria" item="group" separator="OR">
      <foreach collection="group.criteria" item="c" open="(" separator="AND" close=")">
        ${c.condition}
        <if test="c.singleValue">#{c.value}</if>
        <if test="c.betweenValue">#{c.value} AND #{c.secondValue}</if>
        <if test="c.listValue">(#{c.value})</if>
      </foreach>
    </foreach>
    ORDER BY ${orderByClause}
  </select></mapper>)xml";

  static void call_functions() {
    docs::run_sql("app.db",
                  "CREATE TABLE item (id INTEGER PRIMARY KEY, sku TEXT); INSERT INTO item VALUES (7, 'NUT-8')");
    sw::Session db = sw::SessionFactoryBuilder()
                         .url("jdbc:sqlite:app.db")
                         .mapper_text(docs::block_with("<mapper "))
                         .mapper_text(by_example, "generated.xml")
                         .build()
                         .open_session();
    docs::expect(add_bolt(db) == 1);
    docs::expect(fake_items().find_by_id(7).has_value());
    docs::expect(find_fasteners(db).size() == 2);
  }
};
