#include "xml/src/mapper/mapper_schema.hpp"

namespace sqlweave::xml {
namespace {

Schema make_schema() {
  const std::string sql = "#text if include foreach where set trim choose bind";
  const std::string keyed_sql = sql + " selectKey";
  const std::string mappings = "#ordered constructor? id result association collection discriminator?";

  const std::string executable = "databaseId statementType=PREPARED|STATEMENT|CALLABLE ";
  const std::string statement = "id! parameterType parameterMap timeout lang flushCache=false|true " + executable;
  const std::string write = statement + "useGeneratedKeys=false|true keyProperty keyColumn";
  const std::string select =
      statement +
      "resultMap resultType resultSets fetchSize useCache=false|true resultOrdered=false|true "
      "affectData=false|true resultSetType=DEFAULT|FORWARD_ONLY|SCROLL_INSENSITIVE|SCROLL_SENSITIVE";
  const std::string select_key = executable + "keyProperty keyColumn resultType order=AFTER|BEFORE";

  const std::string cell = "column jdbcType typeHandler ";
  const std::string result = cell + "property javaType";
  const std::string argument = cell + "name javaType select resultMap columnPrefix";
  const std::string association =
      cell +
      "property! javaType select resultMap columnPrefix notNullColumn resultSet foreignColumn "
      "autoMapping=false|true fetchType=eager|lazy";
  const std::string collection = association + " ofType";
  const std::string discriminator = cell + "javaType!";

  return {
      {"mapper", "namespace!", "select insert update delete sql resultMap parameterMap cache cache-ref"},
      {"cache", "type eviction flushInterval size readOnly blocking", "property"},
      {"cache-ref", "namespace!", ""},
      {"property", "name! value!", ""},
      {"parameterMap", "id! type!", "parameter"},
      {"parameter", "property! javaType jdbcType typeHandler resultMap scale mode=IN|OUT|INOUT", ""},

      {"resultMap", "id! type! extends autoMapping=false|true", mappings},
      {"constructor", "", "idArg arg"},
      {"idArg", argument, ""},
      {"arg", argument, ""},
      {"id", result, ""},
      {"result", result, ""},
      {"association", association, mappings},
      {"collection", collection, mappings},
      {"discriminator", discriminator, "case"},
      {"case", "value! resultMap resultType", mappings},

      {"select", select, sql},
      {"insert", write, keyed_sql},
      {"update", write, keyed_sql},
      {"delete", statement, sql},
      {"selectKey", select_key, sql},
      {"sql", "id! lang databaseId", sql},
      {"include", "refid!", "property"},
      {"if", "test!", sql},
      {"choose", "", "#ordered when otherwise?"},
      {"when", "test!", sql},
      {"otherwise", "", sql},
      {"where", "", sql},
      {"set", "", sql},
      {"trim", "prefix prefixOverrides suffix suffixOverrides", sql},
      {"foreach", "collection! item index open close separator nullable=false|true", sql},
      {"bind", "name! value!", ""},
  };
}

}  // namespace

const Schema& mapper_schema() {
  static const Schema schema = make_schema();
  return schema;
}

}  // namespace sqlweave::xml
