#include "audit/mitigations/checks/checked_calls.hpp"

#include <set>
#include <unordered_map>

namespace flagcost::audit {
namespace {

using binary::Argument;

// When glibc's headers replace a call by its checked form.
enum class Checked : std::uint8_t {
  sometimes,     // the code does not show when
  always,        // at every level
  format,        // at level 2
  print,         // at level 2 unless the format is plain, and at level 1 for a buffer of known size
  string,        // for a buffer of known size, unless the string is known to fit
  whole,         // for a buffer of known size
  length,        // for a buffer of known size, unless the length is known to fit
  memory_length, // the same, but compilers also make such calls by themselves
};

struct LibraryFunction {
  Checked checked = Checked::sometimes;
  std::uint8_t buffer = 0; // which argument it is
  std::uint8_t amount = 0; // which is the length, the string or the format
  // clang drops the inline function of the header if the plain one is none of its built-in ones.
  bool needs_gcc = false;
};

const std::unordered_map<std::string_view, LibraryFunction>& library_functions() {
  using enum Checked;
  static const auto functions = [] {
    static const std::vector<std::pair<Strings, LibraryFunction>> groups{
        {{"longjmp", "_longjmp", "siglongjmp"}, {always}},
        {{"printf", "fprintf", "dprintf", "asprintf", "syslog", "wprintf", "fwprintf", "swprintf",
          "obstack_printf", "vprintf", "vfprintf", "vdprintf", "vasprintf", "vsyslog", "vwprintf",
          "vfwprintf", "vswprintf", "obstack_vprintf"},
         {format}},
        {{"sprintf", "vsprintf"}, {print, 0, 1}},
        {{"snprintf", "vsnprintf"}, {print, 0, 2}},
        {{"strcpy", "stpcpy", "strcat", "strncat"}, {string, 0, 1}},
        {{"gets", "getwd", "wcscpy", "wcpcpy", "wcscat"}, {whole, 0, 0, true}},
        {{"realpath"}, {whole, 1, 0, true}},
        {{"strncpy", "stpncpy"}, {length, 0, 2}},
        {{"read", "pread", "pread64", "recv", "recvfrom", "readlink"}, {length, 1, 2, true}},
        {{"fgets", "fgets_unlocked", "fgetws", "getcwd", "gethostname", "poll", "ppoll"},
         {length, 0, 1, true}},
        {{"fread", "fread_unlocked", "wmemcpy", "wmemmove", "wmemset", "wcsncpy", "mbstowcs",
          "wcstombs"},
         {length, 0, 2, true}},
        {{"memcpy", "memmove", "mempcpy", "memset"}, {memory_length, 0, 2}},
        {split("confstr explicit_bzero fdelt fgetws_unlocked getdomainname getgroups getlogin_r "
               "inet_ntop inet_pton mbsnrtowcs mbsrtowcs memset_explicit ptsname_r readlinkat "
               "strlcat strlcpy ttyname_r wcpncpy wcrtomb wcslcat wcslcpy wcsncat wcsnrtombs "
               "wcsrtombs wctomb wmempcpy",
               ' '),
         {}}};
    std::unordered_map<std::string_view, LibraryFunction> all;
    for (const auto& [names, function] : groups) {
      for (const std::string& name : names) {
        all[name] = function;
      }
    }
    return all;
  }();
  return functions;
}

// The kernel checks inline, and calls a function only to report a failure.
bool is_checked_call(const binary::SymbolUse& use) {
  const std::string_view name = use.name;
  if (name.starts_with("__") && name.ends_with("_chk") && name.size() > 6) {
    return library_functions().contains(name.substr(2, name.size() - 6));
  }
  return name == "__fdelt_warn" || name == "fortify_panic" || name == "__fortify_panic";
}

// Whether the flag would have put a check on a call. It is `unseen` if the call was not found.
enum class Need : std::uint8_t { none, doubtful, unseen, certain };

Need need_for_buffer(const Body& body, const LibraryFunction& function, const binary::Call& call) {
  using enum Argument::Kind;
  const Argument& buffer = call.arguments.at(function.buffer);
  const Argument& amount = call.arguments.at(function.amount);
  if (function.checked != Checked::whole && (amount.kind == constant || amount.kind == constants)) {
    return Need::none;
  }
  const binary::DataSection* section =
      buffer.kind == constant ? body.binary->data_section_at(buffer.value) : nullptr;
  // The size of a global buffer is unknown where it is only declared.
  if (buffer.kind != frame) {
    return (buffer.kind == in_frame || (section && section->is_writable)) &&
                   function.checked != Checked::memory_length
               ? Need::doubtful
               : Need::none;
  }
  // The C++ library's headers copy by themselves, with lengths that they load.
  if (function.checked == Checked::memory_length && body.binary->has_cxx_code &&
      !amount.is_parameter) {
    return Need::none;
  }
  const bool has_length =
      function.checked == Checked::length || function.checked == Checked::memory_length;
  if (function.checked == Checked::whole || amount.kind == unbounded ||
      (!has_length && amount.kind != unknown)) {
    return Need::certain;
  }
  return function.checked == Checked::memory_length ? Need::none : Need::doubtful;
}

// gcc drops the check of a format that has no conversion, or is only "%s".
Need need_for_print(const Body& body, const LibraryFunction& function, const binary::Call& call,
                    FortifyLevel level) {
  using enum Argument::Kind;
  const Argument& format = call.arguments.at(function.amount);
  if (level == FortifyLevel::buffers) {
    const bool is_bounded = function.amount == 2 && call.arguments[1].kind != unbounded;
    return !is_bounded && call.arguments[0].kind == frame ? Need::doubtful : Need::none;
  }
  if (format.kind == constants) {
    return Need::doubtful;
  }
  if (format.kind != constant) {
    return format.kind == unknown && !body.name_used_at(call.address).starts_with('v')
               ? Need::doubtful
               : Need::certain;
  }
  const std::string_view text = body.binary->text_at(format.value);
  return contains(text, "%") && (text != "%s" || body.binary->has_clang_code) ? Need::certain
                                                                              : Need::none;
}

// Gives null unless the flag can replace a call of this function in this file.
const LibraryFunction* replaceable(const Binary& binary, std::string_view name) {
  const auto found =
      name.starts_with("_Z") ? library_functions().end() : library_functions().find(name);
  if (found == library_functions().end() || found->second.checked == Checked::sometimes) {
    return nullptr;
  }
  const LibraryFunction& function = found->second;
  // For clang, glibc can replace variadic functions only by macros, which it omits in C++. The C++
  // library's own headers call the plain vsnprintf.
  const bool is_variadic =
      (function.checked == Checked::format || function.checked == Checked::print) &&
      !name.starts_with('v');
  if ((binary.has_clang_code && (function.needs_gcc || (is_variadic && binary.has_cxx_code))) ||
      (binary.has_cxx_code && name == "vsnprintf")) {
    return nullptr;
  }
  return &function;
}

bool is_always_checked(const LibraryFunction& function, FortifyLevel level) {
  return function.checked <= (level == FortifyLevel::formats ? Checked::print : Checked::always);
}

// For a function whose address is used in another way than to call it. `may_be_called` says that a
// call may have been missed. Otherwise the address is only handed on, and so to code that knows no
// buffer's size, but the calls of some functions need a check whatever their arguments are.
Need need_for_address(const LibraryFunction& function, FortifyLevel level, bool may_be_called) {
  if (function.checked == Checked::format && level == FortifyLevel::buffers) {
    return Need::none;
  }
  return may_be_called || is_always_checked(function, level) ? Need::unseen : Need::doubtful;
}

std::string unseen_calls_of(std::string_view name) {
  return fmt::format("the plain {} is used through a pointer whose calls could not be judged",
                     name);
}

Need need_of(const Body& body, const binary::SymbolUse& use, const LibraryFunction& function,
             FortifyLevel level) {
  const Binary& binary = *body.binary;
  if (!use.is_branch) {
    return need_for_address(function, level, body.destinations.has_untraced_branch);
  }
  if (function.checked == Checked::always || function.checked == Checked::format) {
    return function.checked == Checked::always || level == FortifyLevel::formats ? Need::certain
                                                                                 : Need::none;
  }
  // In C++ such calls are everywhere and seldom tell anything, and following values takes time.
  constexpr std::uint64_t longest_followed = 512;
  if (function.checked == Checked::memory_length && binary.has_cxx_code &&
      (!body.stack.frame_address || body.function->size > longest_followed)) {
    return Need::none;
  }
  const binary::Call* call = body.flow().call_at(use.address);
  if (!call) {
    return Need::doubtful;
  }
  return function.checked == Checked::print ? need_for_print(body, function, *call, level)
                                            : need_for_buffer(body, function, *call);
}

const char* remedy_at(FortifyLevel level) {
  return level == FortifyLevel::formats
             ? "unchecked call that would be checked; compile with -O1 or more and "
               "-D_FORTIFY_SOURCE=2 or 3, with no -U after it"
             : "unchecked call that would be checked; compile with -O1 or more and "
               "-D_FORTIFY_SOURCE, with no -U after it";
}

// musl has no checked functions. Headers that fortify it test a buffer's size before the plain
// call, and trap. They leave formats alone.
void count_inline_checks(const Body& body, SiteCounter& sites) {
  for (const binary::SymbolUse& use : body.references) {
    const LibraryFunction* function = use.is_branch ? replaceable(*body.binary, use.name) : nullptr;
    const Need need = function && function->checked > Checked::format
                          ? need_of(body, use, *function, FortifyLevel::buffers)
                          : Need::none;
    if (need != Need::none && body.reader->has_guarded_trap()) {
      sites.protect(body.function);
    } else if (need == Need::certain) {
      sites.miss({body.function, use.address},
                 "unchecked call that would be checked; with musl, install fortify-headers, and "
                 "compile with -O1 or more and -D_FORTIFY_SOURCE=2");
    } else if (need != Need::none) {
      ++sites.counts_for(body.function).hints;
    }
  }
}

} // namespace

bool can_be_checked(const Binary& binary, std::string_view name) {
  return replaceable(binary, name) != nullptr;
}

bool fills_local_buffer(const Body& body, const binary::Call& call) {
  const auto found = library_functions().find(body.name_used_at(call.address));
  return found != library_functions().end() && found->second.checked > Checked::format &&
         found->second.checked != Checked::memory_length &&
         call.arguments.at(found->second.buffer).kind == Argument::Kind::frame;
}

void count_checked_calls(const Body& body, SiteCounter& sites, FortifyLevel level, Proof proof) {
  if (body.binary->uses_musl) {
    count_inline_checks(body, sites);
    return;
  }
  Counts& counts = sites.counts_for(body.function);
  const auto checked =
      static_cast<std::uint64_t>(std::ranges::count_if(body.references, is_checked_call));
  sites.protect(body.function, proof, checked);
  if (body.binary->is_kernel) {
    return;
  }
  const binary::Unit* unit = body.function->unit;
  const bool is_on_record = unit && unit->has_fortify_header.has_value();
  const bool has_header = is_on_record && *unit->has_fortify_header;
  for (const binary::SymbolUse& use : body.references) {
    const LibraryFunction* function = replaceable(*body.binary, use.name);
    if (!function) {
      continue;
    }
    sites.deferred.push_back({body.function, use.address, use.name});
    // If the call may go to several functions, the source probably calls through a pointer, which
    // no flag can check.
    const Need need = std::min(need_of(body, use, *function, level),
                               use.is_one_of_several ? Need::unseen : Need::certain);
    if (need == Need::none) {
      continue;
    }
    // A call through a pointer stays unchecked even where the flag was given.
    if (need == Need::unseen && is_always_checked(*function, level) &&
        (has_header || checked > 0)) {
      sites.add_blind_spot({body.function, use.address}, unseen_calls_of(use.name));
      continue;
    }
    // Where the flag was at work, a plain call on a buffer is one that the compiler proved safe.
    const bool concerns_format = contains(use.name, "printf") || contains(use.name, "syslog");
    if (checked > 0 && !concerns_format) {
      continue;
    }
    if (is_on_record && (need != Need::certain || (has_header && !concerns_format))) {
      ++counts.settled_by_records;
      if (!has_header) {
        sites.miss({body.function, use.address},
                   "unchecked call in a unit whose debug information names none of glibc's "
                   "fortifying headers; compile with -O1 or more and -D_FORTIFY_SOURCE");
      }
    } else if (need == Need::doubtful) {
      ++counts.hints;
    } else if (need == Need::unseen) {
      sites.add_blind_spot({body.function, use.address}, unseen_calls_of(use.name));
    } else {
      sites.miss({body.function, use.address}, remedy_at(level));
    }
  }
}

void check_other_uses(const FileScan& file, SiteCounter& sites, FortifyLevel level) {
  const Binary& binary = file.binary;
  if (binary.is_kernel || binary.uses_musl) {
    return;
  }
  std::set<std::string_view> stored(binary.imports_in_data.begin(), binary.imports_in_data.end());
  for (const binary::Pointer& pointer : binary.pointers) {
    const std::string_view name = file.reader->library_function_at(pointer.target);
    const binary::DataSection* section =
        name.empty() ? nullptr : binary.data_section_at(pointer.place);
    if (section && !section->is_got()) {
      stored.insert(name);
    }
  }
  const auto judge = [&](std::string_view name, bool may_be_called) {
    const LibraryFunction* function = replaceable(binary, name);
    const Need need = function ? need_for_address(*function, level, may_be_called) : Need::none;
    if (need == Need::unseen || (need == Need::doubtful && sites.in_scope().total() == 0)) {
      sites.add_blind_spot({}, unseen_calls_of(name));
    }
  };
  for (const std::string_view name : stored) {
    judge(name, false);
  }
  std::set<std::string_view> explained = stored;
  for (const Position& use : sites.deferred) {
    explained.insert(use.label);
  }
  // A static file has slots for all that its C library might call.
  for (const auto& [slot, name] : binary.imports) {
    if (!binary.is_static() && !explained.contains(name)) {
      judge(name, true);
    }
  }
}

} // namespace flagcost::audit
