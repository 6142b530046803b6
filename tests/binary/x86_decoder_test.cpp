#include "audit/binary/arch/x86/decoder.hpp"
#include "helpers/helpers.hpp"

namespace flagcost::test {

TEST_CASE("the decoder's cache changes no instruction") {
  const TemporaryFolder folder;
  fs::copy(source_root() / "tests/audit/programs/probe.c", folder.path());
  must_run(folder.path(), "gcc -O2 -static probe.c -o program");
  // Starting at every byte of a file gives real instructions, and odd ones in plenty.
  const std::string content = read_file(folder / "program");
  binary::x86::Decoder decoder;
  for (std::size_t offset = 0; offset < content.size(); ++offset) {
    const std::string_view bytes = std::string_view(content).substr(offset);
    if (decoder.decode(bytes, offset) != decoder.decode_afresh(bytes, offset)) {
      FAIL("they differ at offset " << offset);
    }
  }
  SUCCEED();
}

} // namespace flagcost::test
