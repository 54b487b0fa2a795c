#include "samples/tenant-filter/tenant_filter.hpp"
#include "tests/bench/harness.hpp"
#include "tests/support/test_factory.hpp"

namespace sqlweave::bench {
namespace {

constexpr std::size_t row_count = 1000;

constexpr std::string_view statements = R"xml(
  <select id="plain" resultType="long">
    SELECT i.n + j.n FROM item i LEFT JOIN item j ON j.id = i.n WHERE i.id = #{id}
  </select>
  <select id="byHand" resultType="long">
    SELECT i.n + j.n FROM item i LEFT JOIN item j ON j.tenant = #{tenant} AND j.id = i.n
    WHERE i.tenant = #{tenant} AND i.id = #{id}
  </select>)xml";

/// What the filter would cost if it kept nothing.
struct Uncached final : Interceptor {
  Outcome intercept(Invocation& call, Next next) const override {
    SharedSqlText& text = call.bound_sql().parts.front().text;
    text = SqlText::parse(text->text(), text->dialect());
    return filter.intercept(call, next);
  }

  tenancy::TenantFilter filter{{{"column", "tenant"}, {"type", "integer"}}};
};

Contender contender(std::string name, const SessionFactory& factory, const std::string& statement) {
  const auto session = std::make_shared<Session>(factory.open_session());
  session->set_tag("tenant", "1");
  return {std::move(name), [session, statement](std::size_t n) {
            return session->select_one<std::uint64_t>(statement, {{"id", n % row_count}, {"tenant", 1}}).value_or(0);
          }};
}

}  // namespace

SQLWEAVE_BENCHMARK(tenant_filter) {
  testing::TestDatabase database(Dialect::sqlite);
  database.run("CREATE TABLE item (tenant INT, id INT, n INT, PRIMARY KEY (tenant, id)) WITHOUT ROWID");
  database.run(
      "INSERT INTO item WITH RECURSIVE counted (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM counted WHERE i < ?)"
      " SELECT i % 3, i / 3, i % 97 FROM counted",
      {row_count * 3});
  const auto with = [&](std::shared_ptr<Interceptor> filter) {
    return testing::builder_for(database, statements).interceptor("TenantFilter", std::move(filter)).build();
  };
  const auto filter = std::make_shared<tenancy::TenantFilter>(Properties{{"column", "tenant"}, {"type", "integer"}});
  report.compare(
      {.title = "sqlite, a point select with a LEFT JOIN, for one tenant",
       .contenders = {
           contender("conditions in the mapper", testing::builder_for(database, statements).build(), "test.byHand"),
           contender("TenantFilter", with(filter), "test.plain"),
           contender("rewritten for each call", with(std::make_shared<Uncached>()), "test.plain")}});
}

}  // namespace sqlweave::bench
