#include "tests/docs/example.hpp"

// The page's own.
#include "declarations.inc"

/// Follows the page from its second step on. The program's build stands in for its CMake project.
struct Surroundings : docs::Folder {
  void call_functions() const {
    std::string configuration = docs::block_with("<configuration>");
    write("stock.xml", docs::block_with("<mapper "));
    write("config.xml", configuration);
    docs::replay("$ sqlweave run createTable");
    example_main();
    docs::expect(printed() == docs::block_with("added row 2"));

    write("config.xml", configuration.insert(configuration.find('\n') + 1, docs::block_with("<plugins>")));
    docs::run_commands("sqlweave shard init");
    docs::replay("$ sqlweave explain");
    example_main();
    docs::expect(printed() == docs::block_with("north BOLT-8 40"));
  }
};
