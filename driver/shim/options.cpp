#include "shim/options.hpp"

#include <algorithm>
#include <array>

namespace flagcost::shim {
namespace {

using enum Form;

constexpr auto known_options = std::to_array<Option>({
    // Questions
    {"--version", flag, Role::query},
    {"--target-help", flag, Role::query},
    {"-###", flag, Role::query},
    {"-dumpversion", flag, Role::query},
    {"-dumpfullversion", flag, Role::query},
    {"-dumpmachine", flag, Role::query},
    {"-dumpspecs", flag, Role::query},
    {"-help", flag, Role::query},
    {"--help", joined, Role::query},
    {"-print-", joined, Role::query},
    {"--print-", joined, Role::query},
    // Where to stop
    {"-E", flag, Role::stop_before_code},
    {"-M", flag, Role::stop_before_code},
    {"-MM", flag, Role::stop_before_code},
    {"-fsyntax-only", flag, Role::stop_before_code},
    {"--preprocess", flag, Role::stop_before_code},
    {"--analyze", flag, Role::stop_before_code},
    {"-S", flag, Role::stop_at_assembly},
    {"--assemble", flag, Role::stop_at_assembly},
    {"--precompile", flag, Role::stop_at_assembly},
    {"-c", flag, Role::stop_at_object},
    {"--compile", flag, Role::stop_at_object},
    {"-o", either, Role::output},
    {"--output", separate, Role::output},
    {"--output=", joined, Role::output},
    {"-x", either, Role::language},
    {"--language", separate, Role::language},
    {"--language=", joined, Role::language},
    // Preprocessor
    {"-D", either, Role::macro},
    {"-U", either, Role::macro},
    {"-include", either, Role::forced_include},
    {"-I", either},
    {"-idirafter", either},
    {"-imacros", either},
    {"-iprefix", either},
    {"-iquote", either},
    {"-isysroot", either},
    {"-isystem", either},
    {"-iwithprefix", either},
    {"-iwithprefixbefore", either},
    {"--sysroot", separate},
    {"--sysroot=", joined},
    {"-std=", joined},
    {"--std=", joined},
    {"-stdlib=", joined},
    {"-ansi", flag},
    {"-nostdinc", flag},
    {"-nostdinc++", flag},
    {"-pthread", flag},
    {"-trigraphs", flag},
    {"-undef", flag},
    {"-Wp,", joined, Role::preprocessor_list},
    {"-MD", flag, Role::write_dependencies},
    {"-MMD", flag, Role::write_dependencies},
    {"-MF", either, Role::dependency_file},
    {"-MT", either, Role::dependency_target},
    {"-MQ", either, Role::dependency_target},
    {"-MP", flag, Role::dependency_style},
    // Code and diagnostics
    {"-O", joined},
    {"-W", joined},
    {"-m", joined},
    {"--param=", joined},
    {"--target=", joined},
    {"--param", separate},
    {"-target", separate},
    {"-w", flag},
    {"-pedantic", flag},
    {"-pedantic-errors", flag},
    {"-pipe", flag},
    {"-Qunused-arguments", flag},
    {"--start-no-unused-arguments", flag},
    {"--end-no-unused-arguments", flag},
    {"-integrated-as", flag},
    {"-no-integrated-as", flag},
    {"-m16", flag, Role::word_size},
    {"-m32", flag, Role::word_size},
    {"-mx32", flag, Role::word_size},
    {"-m64", flag, Role::word_size},
    {"-mllvm", separate, Role::other, Obstacle::unknown_option},
    {"-g", flag, Role::debug_info},
    {"-g0", flag, Role::debug_info},
    {"-g1", flag, Role::debug_info},
    {"-g2", flag, Role::debug_info},
    {"-ggdb", flag, Role::debug_info},
    {"-ggdb1", flag, Role::debug_info},
    {"-ggdb2", flag, Role::debug_info},
    {"-gdwarf", flag, Role::debug_info},
    {"-gdwarf-2", flag, Role::debug_info},
    {"-gdwarf-3", flag, Role::debug_info},
    {"-gdwarf-4", flag, Role::debug_info},
    {"-gdwarf-5", flag, Role::debug_info},
    {"-gline-tables-only", flag, Role::debug_info},
    // Assembler and linker
    {"-Wa,", joined, Role::assembler},
    {"-Xassembler", separate, Role::assembler},
    {"-Wl,", joined, Role::linker},
    {"-Xlinker", separate, Role::linker},
    {"-l", either, Role::library},
    {"-L", either},
    {"-z", separate},
    {"-shared", flag, Role::shared},
    {"--shared", flag, Role::shared},
    {"-r", flag, Role::relocatable},
    {"-no-pie", flag},
    {"-nostdlib", flag},
    {"-pie", flag},
    {"-rdynamic", flag},
    {"-s", flag},
    {"-static", flag},
    // Known to prevent sharing
    {"-flto", joined, Role::other, Obstacle::lto},
    {"-emit-llvm", flag, Role::other, Obstacle::lto},
    {"-include-pch", separate, Role::other, Obstacle::precompiled_header},
    {"-fpch-", joined, Role::other, Obstacle::precompiled_header},
    {"-fmodule", joined, Role::other, Obstacle::precompiled_header},
    {"--coverage", flag, Role::other, Obstacle::profile_data},
    {"-coverage", flag, Role::other, Obstacle::profile_data},
    {"-ftest-coverage", flag, Role::other, Obstacle::profile_data},
    {"-fbranch-probabilities", flag, Role::other, Obstacle::profile_data},
    {"-fprofile-", joined, Role::other, Obstacle::profile_data},
    {"-fauto-profile", joined, Role::other, Obstacle::profile_data},
    {"-fcoverage-", joined, Role::other, Obstacle::profile_data},
    {"-gsplit-dwarf", joined, Role::other, Obstacle::side_output},
    {"-save-temps", joined, Role::other, Obstacle::side_output},
    {"--save-temps", joined, Role::other, Obstacle::side_output},
    {"-fdump-", joined, Role::other, Obstacle::side_output},
    {"-fstack-usage", joined, Role::other, Obstacle::side_output},
    {"-ftime-", joined, Role::other, Obstacle::side_output},
    {"-MJ", either, Role::other, Obstacle::side_output},
    {"-aux-info", separate, Role::other, Obstacle::side_output},
    {"--serialize-diagnostics", separate, Role::other, Obstacle::side_output},
    {"-g3", flag, Role::other, Obstacle::macro_debug_info},
    {"-ggdb3", flag, Role::other, Obstacle::macro_debug_info},
    {"-fdebug-macro", flag, Role::other, Obstacle::macro_debug_info},
    {"-frecord-gcc-switches", flag, Role::other, Obstacle::recorded_command},
    {"-frecord-command-line", flag, Role::other, Obstacle::recorded_command},
    {"-grecord-gcc-switches", flag, Role::other, Obstacle::recorded_command},
    {"-grecord-command-line", flag, Role::other, Obstacle::recorded_command},
    // Listed so that their values are not taken for inputs
    {"-A", either, Role::other, Obstacle::unknown_option},
    {"-B", either, Role::other, Obstacle::unknown_option},
    {"-F", either, Role::other, Obstacle::unknown_option},
    {"-T", either, Role::other, Obstacle::unknown_option},
    {"-imultiarch", either, Role::other, Obstacle::unknown_option},
    {"-imultilib", either, Role::other, Obstacle::unknown_option},
    {"-isystem-after", either, Role::other, Obstacle::unknown_option},
    {"-cxx-isystem", either, Role::other, Obstacle::unknown_option},
    {"-ivfsoverlay", either, Role::other, Obstacle::unknown_option},
    {"-e", separate, Role::other, Obstacle::unknown_option},
    {"-u", separate, Role::other, Obstacle::unknown_option},
    {"-h", separate, Role::other, Obstacle::unknown_option},
    {"-R", separate, Role::other, Obstacle::unknown_option},
    {"-Tbss", separate, Role::other, Obstacle::unknown_option},
    {"-Tdata", separate, Role::other, Obstacle::unknown_option},
    {"-Ttext", separate, Role::other, Obstacle::unknown_option},
    {"-Xclang", separate, Role::other, Obstacle::unknown_option},
    {"-Xpreprocessor", separate, Role::other, Obstacle::unknown_option},
    {"-Xanalyzer", separate, Role::other, Obstacle::unknown_option},
    {"-arch", separate, Role::other, Obstacle::unknown_option},
    {"-dumpbase", separate, Role::other, Obstacle::unknown_option},
    {"-dumpbase-ext", separate, Role::other, Obstacle::unknown_option},
    {"-dumpdir", separate, Role::other, Obstacle::unknown_option},
    {"-gcc-toolchain", separate, Role::other, Obstacle::unknown_option},
    {"-resource-dir", separate, Role::other, Obstacle::unknown_option},
    {"-rpath", separate, Role::other, Obstacle::unknown_option},
    {"-specs", separate, Role::other, Obstacle::unknown_option},
    {"-wrapper", separate, Role::other, Obstacle::unknown_option},
    {"--config", separate, Role::other, Obstacle::unknown_option},
    {"--define-macro", separate, Role::other, Obstacle::unknown_option},
    {"--entry", separate, Role::other, Obstacle::unknown_option},
    {"--for-linker", separate, Role::other, Obstacle::unknown_option},
    {"--imacros", separate, Role::other, Obstacle::unknown_option},
    {"--include", separate, Role::other, Obstacle::unknown_option},
    {"--include-directory", separate, Role::other, Obstacle::unknown_option},
    {"--library-directory", separate, Role::other, Obstacle::unknown_option},
    {"--specs", separate, Role::other, Obstacle::unknown_option},
    {"--std", separate, Role::other, Obstacle::unknown_option},
    {"--undefine-macro", separate, Role::other, Obstacle::unknown_option},
});

// clang-format off
constexpr auto known_features = std::to_array<std::string_view>({
    "PIC", "PIE", "pic", "pie", "plt", "common", "builtin*", "exceptions", "cxx-exceptions",
    "non-call-exceptions", "rtti", "threadsafe-statics", "use-cxa-atexit", "visibility*",
    "semantic-interposition", "function-sections", "data-sections", "asynchronous-unwind-tables",
    "unwind-tables", "omit-frame-pointer", "strict-*", "wrapv", "trapv", "signed-*",
    "unsigned-char", "short-enums", "short-wchar", "permissive", "freestanding", "hosted",
    "gnu89-inline", "gnu-keywords", "ms-extensions", "asm", "char8_t", "coroutines", "concepts",
    "sized-deallocation", "aligned-new", "operator-names", "elide-constructors", "template-*",
    "constexpr-*", "openmp", "openmp-simd", "tls-model", "ident", "inline*", "unroll-*",
    "peel-loops", "tree-*", "ipa-*", "align-*", "vectorize", "slp-vectorize", "vect-cost-model",
    "gcse*", "schedule-insns*", "reorder-*", "merge-*", "optimize-sibling-calls",
    "delete-null-pointer-checks", "lifetime-dse", "devirtualize*", "tracer",
    "expensive-optimizations", "jump-tables", "fast-math", "math-errno", "finite-math-only",
    "unsafe-math-optimizations", "associative-math", "reciprocal-math", "rounding-math",
    "trapping-math", "fp-contract", "excess-precision", "cx-limited-range", "stack-protector*",
    "stack-clash-protection", "stack-check", "cf-protection", "trivial-auto-var-init",
    "zero-call-used-regs", "harden-*", "hardened", "zero-initialized-in-bss",
    "patchable-function-entry", "file-prefix-map", "debug-prefix-map", "macro-prefix-map",
    "integrated-as", "addrsig", "use-ld", "diagnostics-color", "diagnostics-show-*",
    "color-diagnostics", "caret-diagnostics", "message-length", "max-errors", "error-limit",
    "show-column",
});
// clang-format on

bool is_plain_feature(std::string_view word) {
  if (!word.starts_with("-f")) {
    return false;
  }
  if (word == "-fno-lto") {
    return true;
  }
  word.remove_prefix(word.starts_with("-fno-") ? 5 : 2);
  word = word.substr(0, word.find('='));
  return std::ranges::any_of(known_features, [&](std::string_view feature) {
    return feature.ends_with('*') ? word.starts_with(feature.substr(0, feature.size() - 1))
                                  : word == feature;
  });
}

} // namespace

std::span<const Option> option_table() {
  return known_options;
}

std::span<const std::string_view> plain_features() {
  return known_features;
}

Option find_option(std::string_view word) {
  Option best;
  for (const auto& option : known_options) {
    const bool is_prefix = option.form == Form::joined || option.form == Form::either;
    if (option.name.size() > best.name.size() &&
        (is_prefix ? word.starts_with(option.name) : word == option.name)) {
      best = option;
    }
  }
  if (best.name.empty() && !is_plain_feature(word)) {
    best.obstacle = Obstacle::unknown_option;
  }
  return best;
}

bool is_plain_assembler_flag(std::string_view flag) {
  constexpr auto plain = std::to_array<std::string_view>(
      {"--32", "--64", "--execstack", "--noexecstack", "--fatal-warnings", "--no-warn", "-W"});
  return flag.starts_with("-m") || flag.starts_with("-O") || std::ranges::count(plain, flag) > 0;
}

} // namespace flagcost::shim
