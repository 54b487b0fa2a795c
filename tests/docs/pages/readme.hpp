#include "tests/docs/example.hpp"

// The page's own.
#include "declarations.inc"

struct Surroundings : docs::Folder {
  void call_functions() const {
    docs::run_sql("app.db",
                  "CREATE TABLE item (id INTEGER PRIMARY KEY, sku TEXT, price DECIMAL(10, 2));"
                  "INSERT INTO item VALUES (7, 'BOLT-8', 0.35), (8, 'NUT-8', 0.1)");
    write("item.xml", docs::block_with("<mapper "));
    example_main();
    docs::expect(printed() == "7 0.35\n");
  }
};
