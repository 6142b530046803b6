#include "base/support/pattern.hpp"
#include "study/explain/check_sites.hpp"

namespace flagcost::explain {
namespace {

class Exemptions {
public:
  Exemptions(CheckSite& site, const ComparedBuild& build) : _site(site), _build(build) {}

  void add_all() {
    using enum ConstructKind;
    const std::string function = _site.function ? _site.function->name : "";
    const std::string& flag = _site.details.flag;
    const ConstructKind kind = _site.construct.kind;
    if (kind == zero_init) {
      add_attribute(_site.variable, "uninitialized",
                    fmt::format("`{}` in {} is no longer zeroed", _site.details.variable, function),
                    "all other variables are");
      if (!_is_clang) {
        add_attribute(_site.function, R"(optimize("trivial-auto-var-init=uninitialized"))",
                      "no variable of " + function + " is zeroed",
                      "those of the other functions are");
      }
    } else if (kind == canary) {
      add_attribute(_site.function, "no_stack_protector",
                    function + " has no canary, not even for the arrays of code that is inlined "
                               "into it",
                    "the other functions keep theirs");
    } else if (kind == stack_probe && !_is_clang) { // clang has no such attribute
      add_attribute(_site.function, R"(optimize("no-stack-clash-protection"))",
                    "the frame of " + function +
                        ", with all that is inlined into it, is no longer probed and can jump over "
                        "the stack's guard",
                    "the other frames are probed");
    } else if (kind == ubsan && (_site.has_own_check || _site.has_no_check)) {
      // The attribute does not reach the functions that are inlined into this one.
      const std::string checks = replace_all(flag, "-fsanitize=", "");
      add_attribute(_site.function,
                    fmt::format(R"(no_sanitize("{}"))", replace_all(checks, " ", R"(", ")")),
                    fmt::format("nothing in {} is checked for {}", function,
                                replace_all(checks, " ", " or ")),
                    "the other functions are");
    } else if (kind == fortify) {
      add_builtin();
      add_to_unit({"#undef _FORTIFY_SOURCE"}, "no call of the C library in {} is checked",
                  "those in the other files are");
    } else if (kind == assertion) {
      add_to_unit(contains(flag, "LIBCPP")
                      ? Strings{"#undef _LIBCPP_HARDENING_MODE",
                                "#define _LIBCPP_HARDENING_MODE _LIBCPP_HARDENING_MODE_NONE"}
                      : Strings{"#undef _GLIBCXX_ASSERTIONS"},
                  "{} has none of the C++ library's assertions, nor have the templates and inline "
                  "functions whose copy the linker takes from it, whoever calls them",
                  "all other functions keep theirs");
    }
  }

private:
  std::string text_of(const std::string& file) const {
    return try_read_file(_build.build.tree / file).value_or("");
  }

  void add(const std::string& file, std::size_t offset, const std::string& text,
           const std::string& gives_up, const std::string& keeps) {
    _site.details.exemptions.push_back({_build.build.tree, file, offset, text, gives_up, keeps});
  }

  void add_attribute(const SourceItem* item, const std::string& attribute,
                     const std::string& gives_up, const std::string& keeps) {
    if (item && item->attribute_offset > 0 && item->gcc_attribute_offset > 0) {
      const std::size_t offset =
          (_is_clang ? item->attribute_offset : item->gcc_attribute_offset) - 1;
      const bool follows_space =
          offset == 0 || trim(text_of(item->file).substr(offset - 1, 1)).empty();
      add(item->file, offset,
          follows_space ? fmt::format("__attribute__(({})) ", attribute)
                        : fmt::format(" __attribute__(({}))", attribute),
          gives_up, keeps);
    }
  }

  // The headers do not reach the compiler's own form of a function, such as __builtin_memcpy.
  void add_builtin() {
    const Construct& call = _site.construct;
    const std::string text = text_of(call.file);
    std::string_view rest = text;
    std::string_view line;
    for (unsigned number = 0; number < call.line; ++number) {
      line = take_line(rest);
    }
    const auto at = line.find(call.detail + "(");
    const bool stands_alone = at != std::string_view::npos && at == line.rfind(call.detail + "(") &&
                              (at == 0 || contains(" \t(=,;{!)", line.substr(at - 1, 1)));
    static const Pattern has_builtin("^(mem(p?cpy|move|set)|st[rp]n?(cpy|cat)|v?(f|sn?)?printf)$");
    if (stands_alone && has_builtin.find(call.detail, 0)) {
      add(call.file, static_cast<std::size_t>(line.data() - text.data()) + at, "__builtin_",
          fmt::format("this one call of {} is no longer checked", call.detail),
          "all other calls are");
    }
  }

  void add_to_unit(const Strings& directives, std::string_view gives_up, const std::string& keeps) {
    constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
    const std::string text = text_of(_site.unit);
    const std::string line_end = contains(text, "\r\n") ? "\r\n" : "\n";
    if (!text.empty()) {
      add(_site.unit, text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0,
          join(directives, line_end) + line_end,
          replace_all(gives_up, "{}", fs::path(_site.unit).filename().string()), keeps);
    }
  }

  CheckSite& _site;
  const ComparedBuild& _build;
  bool _is_clang = contains(_build.variant.tools.compiler, "clang");
};

// Returns the change that would keep the protection.
std::string safe_change_for(const CheckSite& site) {
  using enum ConstructKind;
  const std::string variable = site.details.variable.empty() ? "the function's variables together"
                                                             : "`" + site.details.variable + "`";
  const std::string& detail = site.construct.detail;
  switch (site.construct.kind) {
  case zero_init:
    return fmt::format("Make {} smaller, define it only on the path that needs it, or let the "
                       "caller keep one for many calls.",
                       variable);
  case stack_probe:
    return fmt::format(
        "Make {} smaller than a page, or let the caller keep the memory for many calls.", variable);
  case canary:
    return site.details.variable.empty()
               ? "Have the function inlined into its caller."
               : fmt::format(
                     "Move {} and the code that uses it into a function that is called less often.",
                     variable);
  case assertion:
    return contains(detail, "operator[]") ? "Check the size once, and then go through the elements "
                                            "with iterators or a range-for."
                                          : "Make sure of the library's precondition once, before "
                                            "the loop, and use plain code inside it.";
  case ubsan:
    return contains(site.details.flag, "overflow")
               ? "Compute in a wider type that cannot overflow, or in an unsigned one if wrapping "
                 "is meant."
               : "Bound the index once before the loop, where the compiler can see it.";
  default:
    return detail.starts_with("mem") || detail.starts_with("str")
               ? "Make fewer and larger calls, or give the compiler a length that is constant."
               : "Make fewer calls.";
  }
}

} // namespace

std::string advise_on_check(CheckSite& site, const ComparedBuild& build) {
  Exemptions(site, build).add_all();
  const auto& exemptions = site.details.exemptions;
  const std::string patch = exemptions.empty()
                                ? ""
                                : "`flagcost tune --exempt` measures a patch by which " +
                                      exemptions.front().gives_up + ".";
  return site.has_no_check ? patch
                           : fmt::format("{} That keeps the protection.{}", safe_change_for(site),
                                         patch.empty() ? "" : " Failing that, " + patch);
}

} // namespace flagcost::explain
