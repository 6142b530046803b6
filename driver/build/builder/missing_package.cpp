#include "build/builder/missing_package.hpp"

#include "base/support/pattern.hpp"

namespace flagcost::build {
namespace {

struct ToolchainPart {
  const char* file;     // a pattern for its name, in a line that says that it is missing
  const char* packages; // {0} is the compiler's version
};

// The first that fits is taken.
constexpr auto toolchain_parts = std::to_array<ToolchainPart>({
    {R"(-lc\+\+|libc\+\+|'cxxabi\.h'|'__config')", "libc++-{0}-dev libc++abi-{0}-dev"},
    {R"(libclang_rt\.|/clang/.*(ignore|black)list\.txt)", "libclang-rt-{0}-dev"},
    {R"(LLVMgold\.so)", "llvm-{0}-linker-tools"},
    {R"(-fuse-ld=lld|ld\.lld['"])", "lld-{0} lld"},
    {"-fuse-ld=mold", "mold"},
    {"-fuse-ld=gold", "binutils-gold"},
    {R"(-l(ub|a|l|t)san\b|lib(ub|a|l|t)san)", "libgcc-{0}-dev"},
    {"cc1plus", "g++-{0}"},
    {R"(-lstdc\+\+)", "g++"},
    {R"(crt1\.o|bits/libc-header-start\.h|gnu/stubs-32\.h)", "libc6-dev gcc-multilib"},
    {"-ljemalloc", "libjemalloc-dev"},
    {"-lmimalloc", "libmimalloc-dev"},
    {"-ltcmalloc", "libgoogle-perftools-dev"},
});

} // namespace

std::string advice_on_package(std::string_view errors, const recipe::Dialect& compiler) {
  static const Pattern says_missing("(?i)cannot (find|open|execute)|unable to find|not found|"
                                    "no such file|invalid linker name|doesn't exist");
  for (const ToolchainPart& part : toolchain_parts) {
    const Pattern file(part.file);
    for (const std::string& line : lines(errors)) {
      if (says_missing.find(line, 0) && file.find(line, 0)) {
        return "; it needs: sudo apt-get install " +
               fmt::format(fmt::runtime(part.packages), compiler.major_version);
      }
    }
  }
  return "";
}

} // namespace flagcost::build
