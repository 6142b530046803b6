#include "audit/scan.hpp"
#include "support/pattern.hpp"

namespace flagcost::audit::libcxx_hardening {

// From version 18 on, the functions of libc++'s headers have a tag such as B8fe190107 in their
// names. Its first letter is the hardening mode, and its digits are the version.
std::optional<std::string_view> mode_of(const Function& function) {
  static const Pattern tag(R"(B(?:8|9)([nfsd])[a-z]{1,2}(?:1[89]|[2-9]\d)\d{4})");
  const bool may_have_tag = function.language == binary::Language::cxx &&
                            (contains(function.name, "B8") || contains(function.name, "B9"));
  return may_have_tag ? tag.find(function.name, 1) : std::nullopt;
}

void scan(const Body& body, SiteCounter& sites) {
  const Function* function = body.function;
  if (const auto mode = mode_of(*function); mode == "n") {
    sites.miss({function, function->address},
               "has libc++'s checks turned off; compile with "
               "-D_LIBCPP_HARDENING_MODE=_LIBCPP_HARDENING_MODE_FAST");
  } else if (mode) {
    sites.protect(function);
    sites.deferred.push_back({function});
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
  for (const Place& place : sites.deferred) {
    if (covers(sites.scope, place.function->owner)) {
      append_new(modes, {names.at(*mode_of(*place.function))});
    }
  }
  if (!modes.empty()) {
    sites.note = "the mode is " + join(modes, " and ");
  } else if (sites.in_scope().total() == 0 && may_use_libcxx(file.binary)) {
    sites.reach = Reach::needs_names;
    sites.cannot_verify("only the names of libc++'s own functions show the mode, and this file has "
                        "none; they may be stripped or inlined, or libc++ is older than 18");
  }
}

extern const Mitigation mitigation{
    .name = "libcxx-hardening",
    .description = "libc++ checks indexes and other preconditions",
    .sites = "Functions of libc++'s headers, whose names record the mode",
    .protected_by = "The mode `fast`, `extensive` or `debug`; the note says which",
    .not_proven = "Objects in which all such functions are inlined. A stripped file is "
                  "`unverifiable`.",
    .scan = scan,
    .conclude = conclude};

} // namespace flagcost::audit::libcxx_hardening
