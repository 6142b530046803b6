#include "audit/binary/owners/owners.hpp"

#include <charconv>

namespace flagcost::binary {
namespace {

using NameList = std::initializer_list<std::string_view>;

// Prefixes of names that the C and C++ standards keep for the implementation.
const NameList library_prefixes = {
    "__",
    "_Unwind_",
    "_Z35_txnal_",
    "_Z23_txnal_",
    "_Z26_txnal_",
    "_Z27_txnal_",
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
};

// Prefixes of names that only libc, libm and libgcc define.
const NameList c_runtime_prefixes = {
    "_Unwind_",
    "_IO_",
    "_dl_",
    "_nl_",
    "_nss_",
    "_obstack_",
    "__libc_",
    "__pthread_",
    "___pthread_",
    "__isoc",
    "__ieee754_",
    "__math_",
    "__ctype_",
    "__assert",
    "__xpg_",
    "__sched_cpu",
    "__res_",
    "__gcc_personality_",
    "__register_frame",
    "__deregister_frame",
};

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

// Whether template arguments follow the identifiers that a mangled name starts with.
bool names_template(std::string_view name) {
  name.remove_prefix(std::min(name.find_first_of("123456789"), name.size()));
  for (std::size_t length = 0;;) {
    const auto digits = std::from_chars(name.data(), name.data() + name.size(), length);
    if (digits.ec != std::errc()) {
      // An operator's name is two letters.
      return name.starts_with('I') ||
             (name.size() > 2 && name[0] >= 'a' && name[0] <= 'z' && name[2] == 'I');
    }
    name.remove_prefix(static_cast<std::size_t>(digits.ptr - name.data()));
    name.remove_prefix(std::min(length, name.size()));
  }
}

} // namespace

bool Binary::is_toolchain_runtime() const {
  // Programs get the note with the oldest kernel from their start-up code. Of libraries, only those
  // of glibc have it, and those of Qt, which need the C++ library.
  const bool is_of_glibc =
      find_by(data, ".note.ABI-tag", &DataSection::name) && interpreter.empty() &&
      std::ranges::none_of(needed, [](const std::string& name) { return contains(name, "c++"); });
  const bool is_musl = needed.empty() && find_by(symbols, "__dls3", &Symbol::name);
  return kind == BinaryKind::shared_library &&
         (is_of_glibc || is_musl || soname.starts_with("ld-linux") ||
          is_one_of(std::string_view(soname).substr(0, soname.find(".so")),
                    {"libc", "libgcc_s", "libstdc++", "libatomic", "libgomp", "libitm",
                     "libquadmath", "libgfortran", "libasan", "libhwasan", "liblsan", "libtsan",
                     "libubsan", "libc++", "libc++abi"}));
}

bool names_startup_function(std::string_view name) {
  return is_one_of(name, {"deregister_tm_clones", "register_tm_clones", "__do_global_dtors_aux",
                          "frame_dummy", "__libc_csu_init", "__libc_csu_fini", "__do_init",
                          "__do_fini", "_dl_relocate_static_pie", "set_fast_math", "__gmon_start__",
                          "_start_c", "call_weak_fn"});
}

bool names_runtime_helper(const Symbol& symbol) {
  return (symbol.name.starts_with("__") &&
          (names_arithmetic(symbol.name) || symbol.name.starts_with("__aarch64_") ||
           is_one_of(symbol.name, {"__cpu_indicator_init", "__sfp_handle_exceptions",
                                   "__stack_chk_fail_local"}))) ||
         (symbol.file == "cpuinfo.o" && has_prefix(symbol.name, {"get_", "set_cpu_", "has_cpu_"}));
}

// The wrappers that cgo makes for a package hold that package's own C.
bool names_cgo_runtime(std::string_view name) {
  return has_prefix(name, {"x_cgo_", "_cgo_", "crosscall", "fatalf"}) && !contains(name, "func_");
}

bool names_sanitizer_runtime(std::string_view name) {
  return name.starts_with('_') &&
         has_prefix(name,
                    {"_ZN11__sanitizer", "_ZN14__interception", "__interceptor_", "___interceptor_",
                     "__safestack_init", "__get_unsafe_stack_", "__ubsan_handle_"});
}

bool names_library_function(std::string_view name) {
  if (has_prefix(name, {"__x86_", "__llvm_", "__clang_", "__cxx_global_", "__cfi_", "__wrap_"})) {
    return false; // the compiler emits these into the program's objects
  }
  return has_prefix(name, library_prefixes) || names_replacement(name);
}

bool names_replacement(std::string_view name) {
  return has_prefix(name, {"_Zdl", "_Zda", "_Znw", "_Zna", "__wrap_"}) ||
         is_one_of(name, {"__cxa_pure_virtual", "__cxa_deleted_virtual"});
}

bool names_c_runtime(std::span<const Symbol> aliases) {
  const auto is_public_alias = [](const Symbol& symbol) {
    return symbol.weak && !symbol.name.starts_with('_');
  };
  const auto is_runtime_name = [&](const Symbol& symbol) {
    const std::string_view name = symbol.name;
    if (!name.starts_with('_')) {
      // A static link may hide the name and leave only its weak alias, as with raise.
      return (!symbol.local || std::ranges::any_of(aliases, &Symbol::weak)) &&
             names_plain_libc_function(name);
    }
    // glibc defines a public name as a weak alias of a reserved one.
    return has_prefix(name, c_runtime_prefixes) || names_runtime_helper(symbol) ||
           is_one_of(name, {"__errno_location", "__h_errno_location", "__stack_chk_fail",
                            "__cxa_thread_atexit_impl", "__cxa_at_quick_exit", "__cmsg_nxthdr"}) ||
           (name.starts_with("__") &&
            (name.ends_with("_chk") || std::ranges::any_of(aliases, is_public_alias)));
  };
  return std::ranges::any_of(aliases, is_runtime_name) &&
         std::ranges::none_of(aliases, names_replacement, &Symbol::name);
}

bool names_cxx_runtime(const Symbol& symbol) {
  const std::string_view name = symbol.name;
  if (symbol.local || symbol.weak || names_replacement(name) || contains(name, ".")) {
    return false;
  }
  return has_prefix(name, {"__cxa_", "__gxx_personality_", "__dynamic_cast"}) ||
         (name.starts_with("_Z") && names_library_function(name) && !names_template(name));
}

} // namespace flagcost::binary
