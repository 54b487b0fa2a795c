#include <malloc.h>

#include <atomic>
#include <thread>

#include "tests/support/item_fixture.hpp"
#include "tests/support/temp_folder.hpp"

namespace sqlweave::testing {
namespace {

std::string select_xml(const std::string& id, const std::string& sql) {
  return "<select id='" + id + "'>" + sql + "</select>";
}

class Reload : public ItemTest {
 protected:
  void save(const std::string& statements, const std::string& name_space = "live") {
    folder.write(name_space + ".xml", mapper_xml(statements, name_space));
  }
  void save_version(int version) { save(select_xml("version", "SELECT " + std::to_string(version))); }

  [[nodiscard]] SessionFactory build() const { return builder().mappers(folder.path()).logger(log.logger()).build(); }

  static int version(Scope& scope) { return scope.select_one<int>("live.version").value_or(0); }

  TempFolder folder;
  CapturedLog log{LogLevel::warning};
};
SQLWEAVE_ON_ALL_DATABASES(Reload);

TEST_P(Reload, HappensOnlyOnRequestAndFindsNewFiles) {
  save(select_xml("version", "SELECT 1") + select_xml("old", "SELECT 0"));
  const SessionFactory factory = build();
  Session db = factory.open_session();
  save_version(2);
  save(select_xml("added", "SELECT 3"), "more");
  EXPECT_EQ(version(db), 1);

  factory.reload_mappers();
  EXPECT_EQ(version(db), 2);
  EXPECT_EQ(db.select_one<int>("more.added"), 3);
  EXPECT_EQ(db.select_one<int>("test.count"), 0);
  EXPECT_EQ(factory.render("live.version").sql(), "SELECT 2");
  EXPECT_EQ(log.text(), "warning: the reloaded mappers no longer have live.old\n");
  EXPECT_ERROR(UsageError, "there is no statement 'live.old'", db.run("live.old"));
}

TEST_P(Reload, KeepsTheOldMappersAfterABrokenEdit) {
  save_version(1);
  save(select_xml("sound", "SELECT 1"), "other");
  const SessionFactory factory = build();
  Session db = factory.open_session();
  save(select_xml("sound", "SELECT 2"), "other");
  const std::vector<std::pair<std::string, std::string>> edits{
      {"", "live.xml"},
      {"<mapper namespace='live'><select id='version'>SELECT", "live.xml:1"},
      {"<maper namespace='live'></mapper>", "live.xml:1"},
      {mapper_xml(select_xml("version", "<include refid='nothing'/>"), "live"), "nothing"},
      {mapper_xml(select_xml("version", "SELECT 2 <if test='a =='>+ 1</if>"), "live"), "live.xml:1"},
      {mapper_xml(select_xml("version", "SELECT skuu FROM item"), "live"), "skuu"},
      {mapper_xml(select_xml("version", "SELECT FROM WHERE"), "live"), "live.version"},
  };
  for (const auto& edit : edits) {
    folder.write("live.xml", edit.first);
    EXPECT_ERROR(ConfigError, edit.second, factory.reload_mappers()) << edit.first;
    EXPECT_EQ(version(db), 1);
    EXPECT_EQ(db.select_one<int>("other.sound"), 1);
  }
  EXPECT_TRUE(log.text().starts_with("error: the mappers in use are kept: ")) << log.text();
  factory.reload_mappers({.prepare = false});
  EXPECT_EQ(db.select_one<int>("other.sound"), 2);
}

TEST_P(Reload, IsNotStoppedByWhatWasBrokenBefore) {
  const std::string dead = select_xml("dead", "SELECT 1 <if test='a =='>+ 1</if>") + select_xml("bad", "SELECT FROM x");
  save(select_xml("version", "SELECT 1") + dead);
  const SessionFactory factory = build();
  save(select_xml("version", "SELECT 2") + "\n\n" + dead);
  factory.reload_mappers();
  Session db = factory.open_session();
  EXPECT_EQ(version(db), 2);

  save(select_xml("version", "SELECT 3 <if test='a =='>+ 1</if>") + "\n" + dead);
  EXPECT_ERROR(ConfigError, "the expression is incomplete", factory.reload_mappers());
  EXPECT_EQ(version(db), 2);
}

TEST_P(Reload, LeavesWorkInProgressWithWhatItHas) {
  stock({"A", "B"});
  save(select_xml("version", "SELECT 1") + select_xml("skus", "SELECT sku FROM item WHERE id > #{id} ORDER BY id"));
  const SessionFactory factory = build();
  Session writer = factory.open_session();
  Session reader = factory.open_session();
  Transaction tx = writer.begin();
  Cursor<std::string> cursor = reader.cursor<std::string>("live.skus", 0);
  const BoundSql rendered = factory.render("live.skus", 0);
  const Explanation explained = factory.open_session().explain("live.skus", 0);

  save_version(2);
  factory.reload_mappers();
  Texts read;
  for (const std::string& sku : cursor) {
    read.push_back(sku);
  }
  EXPECT_EQ(read, (Texts{"A", "B"}));
  EXPECT_EQ(version(tx), 1);
  tx.commit();
  EXPECT_EQ(version(writer), 2);
  EXPECT_EQ(version(reader), 2);
  EXPECT_ERROR(UsageError, "the cursor on live.skus can be read only once", cursor.begin());
  EXPECT_EQ(rendered.parameter_mappings().at(0).property(), "id");
  EXPECT_EQ(explained.statements.at(0).parameters.at(0).property(), "id");
}

TEST_P(Reload, IsSafeWhileOtherThreadsRunStatements) {
  save_version(1);
  const SessionFactory factory = build();
  std::atomic<int> published = 1;
  constexpr int last = 20;
  const auto read_until_last = [&] {
    Session kept = factory.open_session();
    for (int seen = 0; seen < last; std::this_thread::yield()) {
      const int least = std::max(seen, published.load());
      Session fresh = factory.open_session();
      ASSERT_GE(version(fresh), least);
      seen = version(kept);
      ASSERT_GE(seen, least);
    }
  };
  const std::jthread first(read_until_last);
  const std::jthread second(read_until_last);
  for (int next = 2; next <= last; ++next) {
    save_version(next);
    factory.reload_mappers();
    published = next;
  }
}

TEST_P(Reload, DoesNotGrow) {
  stock({"A"});
  save_version(1);
  const SessionFactory factory = build();
  Session db = factory.open_session();
  const std::weak_ptr<const StatementCatalog> first = factory.statements();
  const auto bytes_after = [&](int reloads) {
    for (int turn = 0; turn < reloads; ++turn) {
      factory.reload_mappers({.prepare = false});
      EXPECT_EQ(db.select_list<Item>("test.all").size(), 1);
    }
    return mallinfo2().uordblks;
  };
  const std::size_t settled = bytes_after(32);
  EXPECT_LE(bytes_after(128), settled + 16384);
  EXPECT_TRUE(first.expired());
}

TEST(ReloadedConfiguration, ListsTheFilesAnewFromTheFolderOfTheStart) {
  TempFolder folder;
  const auto configure = [&](const std::string& file) {
    folder.write("config.xml", "<configuration><mappers><mapper resource='" + file + "'/></mappers></configuration>");
  };
  folder.write("a.xml", mapper_xml(select_xml("which", "SELECT 'a'")));
  folder.write("b.xml", mapper_xml(select_xml("which", "SELECT 'b'")));
  configure("a.xml");
  const std::filesystem::path top = std::filesystem::current_path();
  std::filesystem::current_path(folder.path());
  const SessionFactory factory = SessionFactory::from_xml("config.xml");
  std::filesystem::current_path(top);
  configure("b.xml");
  factory.reload_mappers();
  EXPECT_EQ(factory.render("test.which").sql(), "SELECT 'b'");
}

}  // namespace
}  // namespace sqlweave::testing
