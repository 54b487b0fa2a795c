#include "tests/soak/client.hpp"

#include <gtest/gtest.h>

namespace sqlweave::soak {

const char* const statements = R"(
  <insert id="plain" useGeneratedKeys="true" keyProperty="id">
    INSERT INTO plain (number, region) VALUES (#{number}, #{region})</insert>
  <insert id="split">INSERT INTO split (number, region) VALUES (#{number}, #{region})</insert>
  <select id="count">
    SELECT (SELECT COUNT(*) FROM plain WHERE number = #{number})
         + (SELECT COUNT(*) FROM split WHERE number = #{number})</select>
  <select id="recent">SELECT number FROM plain ORDER BY id DESC LIMIT 50</select>
  <select id="all">SELECT number FROM plain UNION ALL SELECT number FROM split</select>
  <delete id="clear">DELETE FROM plain; DELETE FROM split</delete>)";

Client::Client(const SessionFactory& factory, std::int64_t first_number)
    : session_(factory.open_session()),
      next_number_(first_number),
      random_(static_cast<std::minstd_rand::result_type>(first_number)) {}

bool Client::work() {
  const bool reads = pick(3) == 0;
  try {
    if (reads) {
      read();
    } else {
      write(ledger_.emplace_back(Write{.number = next_number_++}));
    }
    return true;
  } catch (const CommitInDoubt&) {
    if (reads) {
      throw;
    }
    ledger_.back().told = Told::in_doubt;
  } catch (const DatabaseError& error) {
    if (error.kind() != ErrorKind::connection && !error.retryable()) {
      throw;
    }
  }
  return false;
}

void Client::write(Write& entry) {
  const auto row = [&] { return Value{{"number", entry.number}, {"region", pick(20)}}; };
  const char* const insert = pick(2) == 0 ? "test.plain" : "test.split";
  switch (pick(5)) {
    case 0:
      entry.rows = 1;
      session_.insert(insert, row());
      break;
    case 1:
      entry.rows = 3;
      session_.batch(insert, Value::list({row(), row(), row()}));
      break;
    case 2: {
      Transaction abandoned = session_.begin();
      abandoned.insert(insert, row());
      return;
    }
    default: {
      entry.rows = 2;
      Transaction transaction = session_.begin();
      transaction.insert("test.split", row());
      if (pick(2) == 0) {
        Transaction abandoned = transaction.begin();
        abandoned.insert(insert, row());
      }
      transaction.insert("test.plain", row());
      transaction.commit();
    }
  }
  entry.told = Told::done;
}

void Client::read() {
  if (pick(2) == 0) {
    // Often left before its end.
    int wanted = pick(60);
    for (const std::int64_t number : session_.cursor<std::int64_t>("test.recent")) {
      EXPECT_GT(number, 0);
      if (--wanted <= 0) {
        break;
      }
    }
  } else if (!ledger_.empty() && ledger_.back().told != Told::in_doubt) {
    // The timeout gives the connection a thread, which must end with it.
    const Write& last = ledger_.back();
    EXPECT_EQ(session_.select_one<std::int64_t>("test.count", last.number, {.timeout = std::chrono::minutes{10}}),
              last.told == Told::done ? last.rows : 0);
  }
}

}  // namespace sqlweave::soak
