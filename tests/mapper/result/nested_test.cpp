#include <list>
#include <memory>
#include <optional>

#include "tests/mapper/result/reading.hpp"

namespace sqlweave::testing {
namespace {

struct Author {
  int id = 0;
};
SQLWEAVE_FIELDS(Author, id)

struct Blog;

struct Post {
  int id = 0;
  std::shared_ptr<Blog> blog;
};

struct Blog {
  int id = 0;
  Author author;
  std::list<Post> posts;
};
SQLWEAVE_FIELDS(Post, id, blog)
SQLWEAVE_FIELDS(Blog, id, author, posts)

const std::string blog_with_posts = R"(<resultMap id="r" type="Blog"><id property="id" column="id"/>
  <collection property="posts" ofType="Post"><id property="id" column="post"/></collection></resultMap>)";
const Table interleaved{{"id", "post"}, {{1, 10}, {2, 20}, {1, 11}, {3, null}, {2, 21}, {1, 10}}};

class Joins : public Reading {};

TEST_F(Joins, PageByParentsAndKeepTheirLaterRows) {
  load_maps(blog_with_posts);
  EXPECT_FALSE(result::one_result_per_row(statement()));
  window = {.offset = 1, .limit = 1};
  EXPECT_EQ(shown(interleaved), "[{id=2, posts=[{id=20}, {id=21}]}]");
}

TEST_F(Joins, StartAParentAgainWhenSaidToBeOrdered) {
  load_maps(blog_with_posts, "resultOrdered='true'");
  const Table rows{{"id", "post"}, {{1, 10}, {1, 11}, {2, null}, {1, 12}}};
  EXPECT_EQ(shown(rows), "[{id=1, posts=[{id=10}, {id=11}]}, {id=2, posts=[]}, {id=1, posts=[{id=12}]}]");
  EXPECT_EQ(stream(rows), read(rows));
  window = {.offset = 0, .limit = 1};
  EXPECT_EQ(shown(rows), "[{id=1, posts=[{id=10}, {id=11}]}]");
  EXPECT_EQ(stream(rows), read(rows));
}

TEST_F(Joins, SkipRowsOfNullsWhenOrdered) {
  load_maps(blog_with_posts, "resultOrdered='true'");
  const Table rows{{"id", "post"}, {{null, null}, {1, 10}, {1, 11}, {null, null}, {2, 20}, {null, null}}};
  window = {.offset = 1};
  EXPECT_EQ(shown(rows), "[{id=2, posts=[{id=20}]}]");
  EXPECT_EQ(stream(rows), read(rows));
}

TEST_F(Joins, StreamOnlyWhenOrdered) {
  load_maps(blog_with_posts);
  EXPECT_ERROR(UsageError, "resultOrdered", stream(interleaved));
}

TEST_F(Joins, TellKeysApartThatJoinToTheSameText) {
  load_maps(R"(<resultMap id="r" type="map"><id property="a" column="a"/><id property="b" column="b"/>
    <collection property="n" javaType="list" ofType="int"><result column="n"/></collection></resultMap>)");
  EXPECT_EQ(shown({{"a", "b", "n"}, {{"x", "yz", 1}, {"xy", "z", 2}, {"x", "yz", 3}, {null, "x", 4}, {"x", null, 5}}}),
            "[{a=x, b=yz, n=[1, 3]}, {a=xy, b=z, n=[2]}, {b=x, n=[4]}, {a=x, n=[5]}]");
}

TEST_F(Joins, NeverMergeRowsWithoutAKey) {
  load_maps(blog_with_posts);
  EXPECT_EQ(shown({{"id", "post"}, {{null, 1}, {null, 1}, {null, null}}}),
            "[{posts=[{id=1}]}, {posts=[{id=1}]}, null]");
}

TEST_F(Joins, MakeEmptyChildrenOnRequest) {
  settings.return_instance_for_empty_row = true;
  load_maps(blog_with_posts);
  EXPECT_EQ(shown({{"id", "post"}, {{1, null}, {1, null}}}), "[{id=1, posts=[{}]}]");
}

TEST_F(Joins, IdentifyAnAutoMappedChildByItsFields) {
  load_maps(R"(<resultMap id="r" type="Blog"><id property="id" column="id"/>
    <collection property="posts" ofType="Post" columnPrefix="P_" autoMapping="true"/></resultMap>)");
  EXPECT_EQ(shown<Blog>({{"id", "p_id", "noise"}, {{1, 10, 1}, {1, 10, 2}, {1, 11, 3}}}),
            "[{id=1, author={id=0}, posts=[{id=10, blog=null}, {id=11, blog=null}]}]");
}

TEST_F(Joins, NeedAnOptionalForAnAssociationThatMayBeMissing) {
  load_maps(R"(<resultMap id="r" type="Blog"><id property="id" column="id"/>
    <association property="author"><id property="id" column="author"/></association></resultMap>)");
  EXPECT_EQ(read<Blog>({{"id", "author"}, {{1, 5}}}).at(0).author.id, 5);
  EXPECT_ERROR(MappingError, "association 'author' has no row", read<Blog>({{"id", "author"}, {{1, null}}}));
  // Like a column that was not selected.
  EXPECT_EQ(read<Blog>({{"id"}, {Row{1}}}).at(0).author.id, 0);
}

TEST_F(Joins, FeedConstructorArguments) {
  load_maps(R"(<resultMap id="author" type="Author"/><resultMap id="r" type="Blog">
    <constructor><idArg column="id"/><arg resultMap="author" columnPrefix="a_"/></constructor></resultMap>)");
  EXPECT_EQ(shown<Blog>({{"id", "a_id"}, {{1, 5}, {1, 6}}}), "[{id=1, author={id=5}, posts=[]}]");
}

TEST_F(Joins, CopyAnAncestorsOwnColumnsForALinkBack) {
  load_maps(R"(
    <resultMap id="r" type="Blog"><id property="id" column="id"/>
      <collection property="posts" resultMap="post" columnPrefix="p_"/></resultMap>
    <resultMap id="post" type="Post"><id property="id" column="id"/>
      <association property="blog" resultMap="r"/></resultMap>)");
  const Table rows{{"id", "p_id"}, {{1, 10}, {2, null}}};
  EXPECT_EQ(shown(rows), "[{id=1, posts=[{id=10, blog={id=1}}]}, {id=2, posts=[]}]");
  EXPECT_EQ(read<Blog>(rows).at(0).posts.front().blog->id, 1);
}

TEST_F(Joins, StartInADiscriminatorsCase) {
  load_maps(R"(<resultMap id="r" type="map"><id property="id" column="id"/>
    <discriminator column="id" javaType="int"><case value="1">
      <collection property="posts" javaType="list" ofType="int"><id column="post"/></collection>
    </case></discriminator></resultMap>)");
  EXPECT_EQ(shown(interleaved), "[{id=1, posts=[10, 11]}, {id=2}, {id=3}]");
}

TEST_F(Joins, RefuseMapsThatMultiplyWithoutEnd) {
  std::string maps = "<resultMap id='r' type='map'><association property='a' resultMap='m0'/></resultMap>";
  for (int level = 0; level < 40; ++level) {
    const std::string next = "resultMap='m" + std::to_string(level + 1) + "'/>";
    maps += "<resultMap id='m" + std::to_string(level) + "' type='map'><association property='a' " + next;
    maps += "<association property='b' " + next + "</resultMap>";
  }
  load_maps(maps + "<resultMap id='m40' type='map'/>");
  EXPECT_ERROR(MappingError, "more than 20000", read({{"id"}, {}}));
}

TEST_F(Joins, GroupManyRows) {
  load_maps(blog_with_posts);
  Table rows{{"id", "post"}, {}};
  for (int post = 0; post < 60'000; ++post) {
    rows.rows.push_back({post % 3 == 0 ? -1 : post / 3, post});
  }
  const std::vector<Blog> blogs = read<Blog>(rows);
  ASSERT_EQ(blogs.size(), 20'001);
  EXPECT_EQ(blogs.front().posts.size(), 20'000);
  EXPECT_EQ(blogs.back().posts.back().id, 59'999);
}

class NestedSelects : public Reading {
 protected:
  /// A person has an `id`, and `q` itself finds their `next` by it.
  void load_people(const std::string& element) {
    load_maps("<resultMap id='r' type='Person'><id property='id' column='id'/><" + element +
              " property='next' column='next' select='q'/></resultMap>");
  }

  static Table person(const Value& id, const Value& next) { return {{"id", "next"}, {{id, next}}}; }
};

TEST_F(NestedSelects, RunOnceForEachKey) {
  load_people("association");
  answer = [](const std::string& /*statement*/, const Value& id) { return person(id, null); };
  const Table rows{{"id", "next"}, {{1, 9}, {2, 9}, {3, null}}};
  EXPECT_EQ(shown(rows), "[{id=1, next={id=9}}, {id=2, next={id=9}}, {id=3}]");
  EXPECT_EQ(selects_run, 1);
  EXPECT_EQ(stream(rows), read(rows));
}

TEST_F(NestedSelects, RunOnlyForResultsInTheWindow) {
  load_people("association");
  answer = [](const std::string& /*statement*/, const Value& id) { return person(id, null); };
  window = {.offset = 1, .limit = 1};
  EXPECT_EQ(shown({{"id", "next"}, {{1, 7}, {2, 8}, {3, 9}}}), "[{id=2, next={id=8}}]");
  EXPECT_EQ(selects_run, 1);
}

TEST_F(NestedSelects, EndACycleInTheDataWithAPlainCopy) {
  load_people("association");
  answer = [](const std::string& /*statement*/, const Value& id) { return person(id, 3 - id.as<int>()); };
  EXPECT_EQ(shown(person(1, 2)), "[{id=1, next={id=2, next={id=1, next={id=2}}}}]");
}

TEST_F(NestedSelects, RefuseAChainWithoutEnd) {
  load_people("association");
  answer = [](const std::string& /*statement*/, const Value& id) { return person(id, id.as<int>() + 1); };
  EXPECT_ERROR(MappingError, "more than 500 levels", read(person(0, 1)));
}

TEST_F(NestedSelects, RefuseAGraphThatMultiplies) {
  load_people("collection");
  Table everyone{{"id", "next"}, {}};
  for (int id = 0; id < 100; ++id) {
    everyone.rows.push_back({id, id});
  }
  answer = [&](const std::string& /*statement*/, const Value& /*id*/) { return everyone; };
  EXPECT_ERROR(MappingError, "full of cycles", read(person(0, 0)));
}

TEST_F(NestedSelects, PassCompositeKeysUnderAPrefix) {
  load_maps(R"(<resultMap id="r" type="map"><association property="child" javaType="map" columnPrefix="c_">
      <association property="found" column="{x=a, y=b}" select="find"/></association></resultMap>
    <select id="find" resultType="string">SELECT 1</select>)");
  answer = [](const std::string& id, const Value& key) { return Table{{"text"}, {Row{id + to_string(key)}}}; };
  EXPECT_EQ(shown({{"c_a", "c_b"}, {{1, null}, {null, null}}}), "[{child={found=m.find{x=1, y=null}}}, null]");
}

TEST_F(NestedSelects, LeaveANullResultWhenNothingIsFound) {
  load_people("association");
  answer = [](const std::string& /*statement*/, const Value& /*id*/) { return Table{{"id"}, {}}; };
  EXPECT_EQ(shown({{"id", "next"}, {{null, 1}, {2, 1}}}), "[null, {id=2}]");
  settings.call_setters_on_nulls = true;
  EXPECT_EQ(shown(person(2, 1)), "[{id=2, next=null}]");
}

TEST_F(NestedSelects, DecideWhetherAJoinedChildWithNothingElseExists) {
  load_maps(R"(<resultMap id="r" type="map"><id property="id" column="id"/>
      <collection property="all" javaType="list" ofType="map">
        <association property="found" column="next" select="find"/></collection></resultMap>
    <select id="find" resultType="int">SELECT 1</select>)");
  answer = [](const std::string& /*statement*/, const Value& id) {
    return Table{{"n"}, std::vector<Row>(id == 7 ? 1 : 0, Row(1, id))};
  };
  EXPECT_EQ(shown({{"id", "next"}, {{1, 6}, {1, 7}, {null, 6}}}), "[{id=1, all=[{found=7}]}, null]");
}

class ResultSets : public Reading {};

TEST_F(ResultSets, LinkByForeignColumns) {
  load_maps(R"(<resultMap id="r" type="Blog"><id property="id" column="id"/>
      <association property="author" resultSet="authors" column="author" foreignColumn="id"/>
      <collection property="posts" resultSet="posts" column="id" foreignColumn="owner">
        <id property="id" column="post"/></collection></resultMap>)",
            "resultSets='blogs,posts,authors'");
  const std::vector<Table> results{{{"id", "author"}, {{1, 5}, {2, 5}}},
                                   {{"post", "owner"}, {{10, "1"}, {30, "3"}, {11, "1"}}},
                                   {{"id"}, {Row{4}, Row{5}}}};
  EXPECT_EQ(to_string(view_of(read_all<Blog>(results))),
            "[{id=1, author={id=5}, posts=[{id=10, blog=null}, {id=11, blog=null}]}, {id=2, author={id=5}, posts=[]}]");
  EXPECT_ERROR(UsageError, "several result sets", stream(results[0]));
}

TEST_F(ResultSets, EndACycle) {
  load_maps(R"(<resultMap id="r" type="map"><id property="id" column="id"/>
      <association property="next" resultMap="r" resultSet="all" column="next" foreignColumn="id"/></resultMap>)",
            "resultSets='first,all'");
  const Table loop{{"id", "next"}, {{1, 1}}};
  EXPECT_EQ(to_string(view_of(read_all({loop, loop}))), "[{id=1, next={id=1, next={id=1}}}]");
}

TEST_F(ResultSets, GiveAListForEachResultMap) {
  load(R"(<resultMap id="a" type="int"/><resultMap id="b" type="map"/>
    <select id="q" resultMap="a,b">SELECT 1</select>)");
  const std::vector<Table> results{{{"n"}, {Row{1}, Row{2}}}, {{"m"}, {Row{3}}}};
  EXPECT_EQ(to_string(view_of(read_all(results))), "[[1, 2], [{m=3}]]");
  EXPECT_EQ(to_string(view_of(read_all<std::vector<int>>(results))), "[[1, 2], [3]]");
  EXPECT_ERROR(MappingError, "a list for each", read_all<Blog>(results));
}

}  // namespace
}  // namespace sqlweave::testing
