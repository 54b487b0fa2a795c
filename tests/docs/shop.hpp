#pragma once

#include "tests/docs/example.hpp"

namespace sqlweave::docs {

/// The application that most pages speak of: `app.db`, `mybatis-config.xml`, and the namespace `inventory.Item` in
/// `mappers/item.xml`. The table `item` has BOLT-8 with the id 7, and NUT-8.
struct Shop : Folder {
  /// `more_mappers` is a file of its own.
  explicit Shop(std::string_view more_mappers = {}, const std::string& more_sql = {});

  SessionFactoryBuilder builder;
  SessionFactory factory;
  Session db;
};

}  // namespace sqlweave::docs
