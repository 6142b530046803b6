#include "build/shim/options.hpp"

#include <algorithm>
#include <ranges>
#include <string>

namespace flagcost::shim {
namespace {

using enum Form;

// Options that the shim treats alike share an entry, with spaces between their names.
constexpr auto option_groups = std::to_array<Option>({
    // Questions
    {"--version --target-help -help -### -dumpversion -dumpfullversion -dumpmachine -dumpspecs",
     flag, Purpose::query},
    {"--help -print- --print-", joined, Purpose::query},

    // What to make, and from what
    {"-E -M -MM -fsyntax-only --preprocess --analyze", flag, Purpose::stop_before_code},
    {"-S --assemble --precompile", flag, Purpose::stop_at_assembly},
    {"-c --compile", flag, Purpose::stop_at_object},
    {"-o", either, Purpose::output},
    {"--output", separate, Purpose::output},
    {"--output=", joined, Purpose::output},
    {"-x", either, Purpose::language},
    {"--language", separate, Purpose::language},
    {"--language=", joined, Purpose::language},

    // Preprocessor
    {"-D -U", either, Purpose::macro},
    {"-include", either, Purpose::forced_include},
    {"-I -idirafter -imacros -iprefix -iquote -isysroot -isystem -iwithprefix -iwithprefixbefore",
     either},
    {"--sysroot", separate},
    {"--sysroot= -std= --std= -stdlib=", joined},
    {"-ansi -nostdinc -nostdinc++ -pthread -trigraphs -undef", flag},
    {"-Wp,", joined, Purpose::preprocessor_list},
    {"-Xpreprocessor -Xclang", separate, Purpose::preprocessor_list},
    {"-MD -MMD", flag, Purpose::write_dependencies},
    {"-MF", either, Purpose::dependency_file},
    {"-MT -MQ", either, Purpose::dependency_target},
    {"-MP", flag, Purpose::dependency_style},

    // Options whose whole effect is on the code or on the diagnostics
    {"-O -W -m --param=", joined},
    {"--param", separate},
    {"--target=", joined, Purpose::target},
    {"-target", separate, Purpose::target},
    {"-w -pedantic -pedantic-errors -pipe -fno-lto -Qunused-arguments --start-no-unused-arguments "
     "--end-no-unused-arguments",
     flag},
    {"-m16 -m32 -mx32 -m64", flag, Purpose::word_size},
    {"-g -g0 -g1 -g2 -ggdb -ggdb1 -ggdb2 -gdwarf -gdwarf-2 -gdwarf-3 -gdwarf-4 -gdwarf-5 "
     "-gline-tables-only",
     flag, Purpose::debug_info},
    {"-fPIC -fPIE -fpic -fpie -fplt -fcommon -fexceptions -fcxx-exceptions -fnon-call-exceptions "
     "-frtti -fthreadsafe-statics -fuse-cxa-atexit -fsemantic-interposition -ffunction-sections "
     "-fdata-sections -fasynchronous-unwind-tables -funwind-tables -fomit-frame-pointer -fwrapv "
     "-ftrapv -funsigned-char -fshort-enums -fshort-wchar -fpermissive -ffreestanding -fhosted "
     "-fgnu89-inline -fgnu-keywords -fms-extensions -fasm -fchar8_t -fcoroutines -fconcepts "
     "-fsized-deallocation -faligned-new -foperator-names -felide-constructors -fopenmp "
     "-fopenmp-simd -ftls-model -fident -fpeel-loops -fvectorize -fslp-vectorize -fvect-cost-model "
     "-foptimize-sibling-calls -fdelete-null-pointer-checks -flifetime-dse -ftracer "
     "-fexpensive-optimizations -fjump-tables -ffast-math -fmath-errno -ffinite-math-only "
     "-funsafe-math-optimizations -fassociative-math -freciprocal-math -frounding-math "
     "-ftrapping-math -ffp-contract -fexcess-precision -fcx-limited-range -fstack-clash-protection "
     "-fstack-check -fcf-protection -ftrivial-auto-var-init -fzero-call-used-regs -fhardened "
     "-fzero-init-padding-bits "
     "-fzero-initialized-in-bss -fpatchable-function-entry -ffile-prefix-map -fdebug-prefix-map "
     "-fmacro-prefix-map -faddrsig -fuse-ld -fdiagnostics-color -fcolor-diagnostics "
     "-fcaret-diagnostics -fmessage-length -fmax-errors -ferror-limit -fshow-column",
     feature},
    {"-fbuiltin -fvisibility -fstrict- -fsigned- -ftemplate- -fconstexpr- -finline -funroll- "
     "-ftree- -fipa- -falign- -fgcse -fschedule-insns -freorder- -fmerge- -fdevirtualize "
     "-fstack-protector -fharden- -fdiagnostics-show-",
     feature_family},

    // Assembler and linker
    {"-integrated-as -no-integrated-as -fintegrated-as -fno-integrated-as", flag,
     Purpose::assembler_choice},
    {"-Wa,", joined, Purpose::assembler},
    {"-Xassembler", separate, Purpose::assembler},
    {"-Wl,", joined, Purpose::linker},
    {"-Xlinker", separate, Purpose::linker},
    {"-l", either, Purpose::library},
    {"-L", either},
    {"-z", separate},
    {"-shared --shared", flag, Purpose::shared},
    {"-r", flag, Purpose::relocatable},
    {"-pie -no-pie -static-pie", flag, Purpose::executable_kind},
    {"-nostdlib -rdynamic -s -static", flag},

    // Options that are known to prevent sharing
    {"-flto", joined, Purpose::other, Obstacle::lto},
    {"-emit-llvm", flag, Purpose::other, Obstacle::lto},
    {"-include-pch", separate, Purpose::other, Obstacle::precompiled_header},
    {"-fpch- -fmodule", joined, Purpose::other, Obstacle::precompiled_header},
    {"--coverage -coverage -ftest-coverage -fbranch-probabilities", flag, Purpose::other,
     Obstacle::profile_data},
    {"-fprofile- -fauto-profile -fcoverage-", joined, Purpose::other, Obstacle::profile_data},
    {"-gsplit-dwarf -save-temps --save-temps -fdump- -fstack-usage -ftime-", joined, Purpose::other,
     Obstacle::side_output},
    {"-MJ", either, Purpose::other, Obstacle::side_output},
    {"-aux-info --serialize-diagnostics", separate, Purpose::other, Obstacle::side_output},
    {"-g3 -ggdb3 -fdebug-macro", flag, Purpose::other, Obstacle::macro_debug_info},
    {"-frecord-gcc-switches -frecord-command-line -grecord-gcc-switches -grecord-command-line",
     flag, Purpose::other, Obstacle::recorded_command},

    // Options that are listed only so that their values are not taken for inputs
    {"-A -B -F -T -imultiarch -imultilib -isystem-after -cxx-isystem -ivfsoverlay", either,
     Purpose::other, Obstacle::unknown_option},
    {"-e -u -h -R -Tbss -Tdata -Ttext -mllvm -Xanalyzer -arch -dumpbase "
     "-dumpbase-ext -dumpdir -gcc-toolchain -resource-dir -rpath -specs -wrapper --config "
     "--define-macro --entry --for-linker --imacros --include --include-directory "
     "--library-directory --specs --std --undefine-macro",
     separate, Purpose::other, Obstacle::unknown_option},
});

// Turns -fno-NAME=VALUE and its shorter forms into -fNAME.
std::string feature_name(std::string_view word) {
  std::string name(word.substr(0, word.find('=')));
  return name.starts_with("-fno-") ? name.replace(0, 5, "-f") : name;
}

} // namespace

const std::vector<Option>& option_table() {
  static const std::vector<Option> table = [] {
    std::vector<Option> options;
    for (const auto& group : option_groups) {
      for (const auto name : std::views::split(group.name, ' ')) {
        options.push_back({{name.begin(), name.end()}, group.form, group.purpose, group.obstacle});
      }
    }
    return options;
  }();
  return table;
}

Option find_option(std::string_view word) {
  const std::string as_feature = feature_name(word);
  Option best{.obstacle = Obstacle::unknown_option};
  for (const auto& option : option_table()) {
    const Form form = option.form;
    const std::string_view name = form == feature || form == feature_family ? as_feature : word;
    const bool is_prefix = form == joined || form == either || form == feature_family;
    if (option.name.size() > best.name.size() &&
        (is_prefix ? name.starts_with(option.name) : name == option.name)) {
      best = option;
    }
  }
  return best;
}

bool is_plain_assembler_flag(std::string_view flag) {
  constexpr auto plain = std::to_array<std::string_view>(
      {"--32", "--64", "--execstack", "--noexecstack", "--fatal-warnings", "--no-warn", "-W"});
  return flag.starts_with("-m") || flag.starts_with("-O") || std::ranges::count(plain, flag) > 0;
}

} // namespace flagcost::shim
