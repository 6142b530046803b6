#include "audit/mitigations/scan.hpp"
#include "base/support/pattern.hpp"

namespace flagcost::audit::libcxx_hardening {

// From version 18 on, the functions of libc++'s headers have a tag such as B8fe190107 in their
// names. Its digits are the version. Its first letter is the hardening mode, and its last says
// whether exceptions are on. From version 22 on, one between them says what a failed check does.
std::optional<std::string_view> letters_of(const Function& function) {
  static const Pattern tag(R"(B(?:[7-9]|1\d)([a-z]+)(?:1[89]|[2-9]\d)\d{4})");
  const auto has = [&](const char* start) { return contains(function.name, start); };
  const bool may_have_tag = function.language == Language::cxx &&
                            std::ranges::any_of(std::array{"B7", "B8", "B9", "B1"}, has);
  return may_have_tag ? tag.find(function.name, 1) : std::nullopt;
}

void scan(const Body& body, SiteCounter& sites) {
  static const Pattern enforcing("^[fsd][qe]?[en]$");
  static const Pattern going_on("^[fsd][io][en]$");
  const Function* function = body.function;
  const auto letters = letters_of(*function);
  if (!letters) {
    return;
  }
  if (enforcing.find(*letters, 0)) {
    sites.protect(function);
    sites.deferred.push_back({.function = function, .label = letters->substr(0, 1)});
  } else if (letters->starts_with('n')) {
    sites.miss({function, function->address},
               "has libc++'s checks turned off; compile with "
               "-D_LIBCPP_HARDENING_MODE=_LIBCPP_HARDENING_MODE_FAST");
  } else if (going_on.find(*letters, 0)) {
    sites.miss({function, function->address},
               "ignores or only logs a failed check of libc++, and goes on; compile without "
               "-D_LIBCPP_ASSERTION_SEMANTIC, or set it to _LIBCPP_ASSERTION_SEMANTIC_ENFORCE");
  } else {
    sites.add_blind_spot({function, function->address},
                         fmt::format("libc++'s tag has the unknown letters '{}'", *letters));
  }
}

bool may_use_libcxx(const Binary& binary) {
  const auto needs = [&](std::string_view library) {
    return std::ranges::any_of(binary.needed,
                               [&](const std::string& name) { return name.starts_with(library); });
  };
  const auto is_from_libcxx = [](std::string_view name) { return contains(name, "St3__1"); };
  if (needs("libc++")) {
    return true;
  }
  if (!binary.has_cxx_code || needs("libstdc++")) {
    return false;
  }
  return !binary.has_names ||
         std::ranges::any_of(binary.functions, is_from_libcxx, &Function::name) ||
         std::ranges::any_of(std::views::values(binary.imports), is_from_libcxx);
}

void conclude(const FileScan& file, SiteCounter& sites) {
  static const std::map<std::string_view, std::string> names{
      {"f", "fast"}, {"s", "extensive"}, {"d", "debug"}};
  Strings modes;
  for (const Position& position : sites.deferred) {
    if (covers(sites.scope, position.function->owner)) {
      append_new(modes, {names.at(position.label)});
    }
  }
  if (!modes.empty()) {
    sites.note = "the mode is " + join(modes, " and ");
  } else if (sites.in_scope().total() == 0 && !sites.blind_spot && may_use_libcxx(file.binary)) {
    sites.reach = Reach::needs_names;
    sites.cannot_verify("only the names of libc++'s own functions show the mode, and this file has "
                        "none; they may be stripped or inlined, or libc++ is older than 18");
    sites.only_lacks_sites = file.binary.has_names;
  }
}

extern const Mitigation mitigation{
    .name = "libcxx-hardening",
    .description = "libc++ checks indexes and other preconditions",
    .sites = "Functions of libc++'s headers, whose names record the mode",
    .protected_by = "The mode `fast`, `extensive` or `debug`, if a failed check ends the program; "
                    "the note says which mode",
    .not_proven = "Objects in which all such functions are inlined; before libc++ 22, what a "
                  "failed check does. A stripped file is "
                  "`unverifiable`.",
    .scan = scan,
    .conclude = conclude};

} // namespace flagcost::audit::libcxx_hardening
