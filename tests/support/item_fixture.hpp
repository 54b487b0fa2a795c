#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "tests/support/expect_error.hpp"
#include "tests/support/test_factory.hpp"

namespace sqlweave::testing {

struct Item {
  std::optional<std::int64_t> id;
  std::string sku;
  std::int64_t on_hand = 0;
};
SQLWEAVE_FIELDS(Item, id, sku, on_hand)

using Texts = std::vector<std::string>;

/// An interceptor made from a lambda.
class Hook final : public Interceptor {
 public:
  explicit Hook(std::function<Outcome(Invocation&, Next)> body) : body_(std::move(body)) {}

  Outcome intercept(Invocation& call, Next next) const override { return body_(call, next); }

 private:
  std::function<Outcome(Invocation&, Next)> body_;
};

/// A table of items, and the statements that most tests of sessions and of the chain need.
class ItemTest : public DatabaseTest {
 protected:
  ItemTest() { create_items(database); }

  static void create_items(TestDatabase& target) {
    target.run("CREATE TABLE item (id " + target.generated_key() +
               ", sku VARCHAR(40) NOT NULL UNIQUE, on_hand BIGINT NOT NULL DEFAULT 0)");
  }

  /// The common statements take the file's first line, so `statements` start on its second.
  [[nodiscard]] SessionFactoryBuilder builder(const std::string& statements = {}) const {
    return builder_for(database, common_statements + ("\n" + statements));
  }

  [[nodiscard]] Session open(const std::string& statements = {}) const {
    return builder(statements).build().open_session();
  }

  /// A session whose statements, as they leave the chain, are added to `sent`.
  [[nodiscard]] Session open_watched(const std::string& statements = {}) {
    const auto watch = [this](Invocation& call, Next next) {
      sent.push_back(call.bound_sql().sql());
      return next(call);
    };
    return builder(statements).interceptor("Watch", std::make_shared<Hook>(watch)).build().open_session();
  }

  void stock(const Texts& skus) {
    for (const std::string& sku : skus) {
      database.run("INSERT INTO item (sku, on_hand) VALUES (?, 5)", {sku});
    }
  }

  /// What another connection sees.
  [[nodiscard]] static Texts skus(TestDatabase& target) {
    Texts found;
    for (const Row& row : target.query("SELECT sku FROM item ORDER BY id")) {
      found.push_back(row[0].as<std::string>());
    }
    return found;
  }
  [[nodiscard]] Texts skus() { return skus(database); }

  [[nodiscard]] std::int64_t id_of(const std::string& sku) {
    return database.scalar("SELECT id FROM item WHERE sku = ?", {sku}).as<std::int64_t>();
  }

  static constexpr const char* common_statements =
      R"(<select id="find">SELECT id, sku, on_hand FROM item WHERE sku = #{sku}</select>)"
      R"(<select id="all">SELECT id, sku, on_hand FROM item ORDER BY id</select>)"
      R"(<select id="count" resultType="long">SELECT COUNT(*) FROM item</select>)"
      R"(<insert id="add">INSERT INTO item (sku) VALUES (#{sku})</insert>)"
      R"(<insert id="addKeyed" useGeneratedKeys="true" keyProperty="id">)"
      R"(INSERT INTO item (sku, on_hand) VALUES (#{sku}, #{onHand})</insert>)"
      R"(<delete id="purge">DELETE FROM item <where><if test="sku != null">sku = #{sku}</if></where></delete>)";

  Texts sent;
};

}  // namespace sqlweave::testing
