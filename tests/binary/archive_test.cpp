#include "audit/binary/binary.hpp"
#include "helpers/helpers.hpp"

namespace flagcost::test {

TEST_CASE("an archive's members are those that ar lists") {
  const TemporaryFolder folder;
  must_run(folder.path(),
           "mkdir sub && echo 'int f;' > f.c && gcc -c f.c && "
           "cp f.o sub/a-member-with-a-long-name.o && ar rc plain.a f.o sub/*.o f.c && "
           "ar rcT thin.a f.o sub/*.o && ar rc empty.a");
  for (const std::string name : {"plain.a", "thin.a", "empty.a"}) {
    CHECK(binary::archive_members(folder / name) == lines(must_run(folder.path(), "ar t " + name)));
  }
  for (const char* name : {"f.c", "f.o", "sub", "missing.a"}) {
    CHECK(binary::archive_members(folder / name).empty());
  }
}

} // namespace flagcost::test
