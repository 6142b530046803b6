#include "base/support/shell_words.hpp"
#include "program/sandbox.hpp"

namespace flagcost::test {

TEST_CASE("an include that breaks the order of the folders fails the build") {
  const Sandbox box;
  const auto check = [&](const std::string& file, const std::string& text) {
    box.write("driver" / fs::path(file), text);
    Reply reply = box.sh(R"(cmake -DDRIVER="$PWD/driver" '-DFOLDERS=low;high' -P )" +
                         quote_word((source_root() / "driver/check_includes.cmake").string()));
    fs::remove(box / "driver" / file);
    return reply;
  };
  check("high/a.cpp", "#include \"high/b.hpp\"\n#include \"low/c.hpp\"\n#include <sys/wait.h>\n")
      .exits(0);
  for (const auto* line : {R"(#include "high/b.hpp")", "  # include <high/deep/b.hpp> // why",
                           R"(#include "../high/b.hpp")", R"(#include "low/../high/b.hpp")"}) {
    INFO(line);
    CHECK_THAT(check("low/deep/a.hpp", line).exits(1).err,
               Contains("driver/low/deep/a.hpp includes"));
  }
  CHECK_THAT(check("unlisted/a.cpp", "").exits(1).err, Contains("unlisted"));
}

} // namespace flagcost::test
