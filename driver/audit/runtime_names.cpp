#include "audit/runtime_names.hpp"

#include <algorithm>
#include <initializer_list>

namespace flagcost::audit {
namespace {

using NameList = std::initializer_list<std::string_view>;

bool is_one_of(std::string_view name, NameList names) {
  return std::ranges::find(names, name) != names.end();
}

bool has_prefix(std::string_view name, NameList prefixes) {
  return std::ranges::any_of(prefixes, [&](auto prefix) { return name.starts_with(prefix); });
}

// libgcc names its arithmetic by operation and machine modes: __udivti3, __floatuntidf.
bool names_arithmetic(std::string_view name) {
  if (!has_prefix(name,
                  {"__abs",  "__add",    "__ash",      "__bswap",  "__clrsb", "__clz",   "__cmp",
                   "__ctz",  "__div",    "__eq",       "__extend", "__ffs",   "__fix",   "__float",
                   "__ge",   "__gt",     "__le",       "__lshr",   "__lt",    "__mod",   "__mul",
                   "__ne",   "__parity", "__popcount", "__powi",   "__sub",   "__trunc", "__ucmp",
                   "__udiv", "__umod",   "__unord"}) ||
      name.find('_', 2) != std::string_view::npos) {
    return false;
  }
  const bool counts_operands = name.back() >= '2' && name.back() <= '4';
  const std::string_view mode = name.substr(name.size() - (counts_operands ? 3 : 2), 2);
  return (counts_operands || has_prefix(name, {"__fix", "__float"})) &&
         is_one_of(mode, {"si", "di", "ti", "hf", "bf", "sf", "df", "xf", "tf", "hc", "sc", "dc",
                          "xc", "tc"});
}

} // namespace

bool names_startup_function(std::string_view name) {
  return is_one_of(name,
                   {"deregister_tm_clones", "register_tm_clones", "__do_global_dtors_aux",
                    "frame_dummy", "__libc_csu_init", "__libc_csu_fini", "__do_init", "__do_fini",
                    "_dl_relocate_static_pie", "set_fast_math", "__gmon_start__", "_start_c"});
}

bool names_runtime_helper(const Symbol& symbol) {
  return (symbol.name.starts_with("__") &&
          (names_arithmetic(symbol.name) ||
           is_one_of(symbol.name, {"__cpu_indicator_init", "__sfp_handle_exceptions",
                                   "__stack_chk_fail_local"}))) ||
         (symbol.file == "cpuinfo.o" && has_prefix(symbol.name, {"get_", "set_cpu_", "has_cpu_"}));
}

bool names_sanitizer_runtime(std::string_view name) {
  return name.starts_with('_') &&
         has_prefix(name, {"_ZN11__sanitizer", "_ZN14__interception", "__interceptor_",
                           "___interceptor_", "__safestack_init", "__get_unsafe_stack_"});
}

bool names_library_function(std::string_view name) {
  if (has_prefix(name, {"__x86_", "__llvm_", "__clang_", "__cxx_global_", "__cfi_"})) {
    return false; // the compiler emits these into the program's objects
  }
  return has_prefix(name, {"__",
                           "_Unwind_",
                           "_ZNSt",
                           "_ZNKSt",
                           "_ZSt",
                           "_ZNSs",
                           "_ZNKSs",
                           "_ZNSi",
                           "_ZNSo",
                           "_ZNSd",
                           "_ZNSa",
                           "_ZN9__gnu_cxx",
                           "_ZNK9__gnu_cxx",
                           "_ZN10__cxxabiv1",
                           "_ZNK10__cxxabiv1",
                           "_ZN11__gnu_debug",
                           "_ZNK11__gnu_debug",
                           "_ZN14__gnu_internal",
                           "_ZTv0_n24_NS",
                           "_ZThn16_NS",
                           "_ZGTtNSt",
                           "_ZGTtNKSt",
                           "_Zdl",
                           "_Zda",
                           "_Znw",
                           "_Zna"});
}

} // namespace flagcost::audit
