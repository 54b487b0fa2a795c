#pragma once

#include <array>
#include <cstdint>
#include <sqlweave/session/sharding_context.hpp>
#include <string>
#include <vector>

#include "tests/support/expect_error.hpp"
#include "tests/support/test_factory.hpp"

// Accounts and their movements, spread over databases by user.
namespace sqlweave::testing::bank {

struct Movement {
  std::int64_t id = 0;
  std::int64_t user_id = 0;
  std::int64_t amount = 0;

  bool operator==(const Movement&) const = default;
};
SQLWEAVE_FIELDS(Movement, id, user_id, amount)

using Numbers = std::vector<std::int64_t>;

inline constexpr std::array table_definitions{
    "CREATE TABLE account (user_id BIGINT PRIMARY KEY, balance BIGINT NOT NULL)",
    "CREATE TABLE movement (id BIGINT PRIMARY KEY, user_id BIGINT NOT NULL, amount BIGINT NOT NULL)"};

inline void create_tables(TestDatabase& database) {
  for (const char* definition : table_definitions) {
    database.run(definition);
  }
}

/// What another connection sees.
[[nodiscard]] inline Numbers amounts_in(TestDatabase& database, const std::string& table = "movement") {
  Numbers amounts;
  for (const Row& row : database.query("SELECT amount FROM " + table + " ORDER BY amount")) {
    amounts.push_back(row[0].as<std::int64_t>());
  }
  return amounts;
}

/// The same statements twice: the set routes those of `bank`, and nothing routes those of `free`.
[[nodiscard]] inline SessionFactoryBuilder builder_with(DataSourceSetOptions set) {
  constexpr std::string_view statements = R"(
    <insert id="record">INSERT INTO movement (id, user_id, amount) VALUES (#{id}, #{userId}, #{amount})</insert>
    <insert id="open">INSERT INTO account (user_id, balance) VALUES (#{userId}, 0)</insert>
    <update id="credit">UPDATE account SET balance = balance + #{amount} WHERE user_id = #{userId}</update>
    <select id="balance" resultType="long">SELECT balance FROM account WHERE user_id = #{userId}</select>
    <select id="sum" resultType="long">SELECT COALESCE(SUM(amount), 0) FROM movement WHERE user_id = #{userId}</select>
    <select id="amount" resultType="long">SELECT amount FROM movement WHERE id = #{id}</select>
    <select id="amounts" resultType="long">SELECT amount FROM movement ORDER BY amount</select>
    <select id="count" resultType="long">SELECT COUNT(*) FROM movement</select>
    <select id="largest">SELECT id, user_id, amount FROM movement ORDER BY amount DESC LIMIT #{n}</select>)";
  SessionFactoryBuilder builder;
  builder.data_source_set(std::move(set)).logger(silent_logger());
  builder.mapper_text(mapper_xml(statements, "bank"), "bank.xml")
      .mapper_text(mapper_xml(statements, "free"), "free.xml");
  return builder;
}

[[nodiscard]] inline Properties table_sharding(int shards) {
  return {{"shardingTables", "movement:" + std::to_string(shards)},
          {"shardingColumn", "user_id"},
          {"callerKeepsUnique", "id"},
          {"policyLeaseMillis", "1"}};
}

/// Writes a movement whose id is its amount.
inline void record(Scope& scope, std::int64_t user, std::int64_t amount) {
  scope.insert("bank.record", Movement{amount, user, amount});
}

inline void record(const ShardingContext& context, std::int64_t user, std::int64_t amount) {
  context.write(user, [&](Transaction& tx) { record(tx, user, amount); });
}

[[nodiscard]] inline std::int64_t count(Scope& scope) {
  return scope.select_one<std::int64_t>("bank.count").value_or(-1);
}

[[nodiscard]] inline std::int64_t sum(Scope& scope, std::int64_t user, const CallOptions& options = {}) {
  return scope.select_one<std::int64_t>("bank.sum", user, options).value_or(-1);
}

[[nodiscard]] inline std::string source_of(TransactionScope& tx) { return std::string(tx.data_source()); }

/// Two databases: `users.0` for even users and `users.1` for odd ones.
class BankTest : public ::testing::TestWithParam<Dialect> {
 protected:
  BankTest() {
    create_tables(even);
    create_tables(odd);
  }

  [[nodiscard]] static Dialect dialect() { return GetParam(); }

  [[nodiscard]] DataSourceSetOptions set() const {
    return {.id = "users",
            .key = "userId",
            .namespaces = {"bank"},
            .shards = {{.primary = {.url = even.url()}}, {.primary = {.url = odd.url()}}}};
  }

  TestDatabase even{GetParam()};
  TestDatabase odd{GetParam()};
  SessionFactory factory = builder_with(set()).build();
  ShardingContext users = factory.sharding_context("users");
};

}  // namespace sqlweave::testing::bank
