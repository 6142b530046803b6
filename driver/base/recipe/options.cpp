#include "base/recipe/options.hpp"

#include <utility>

namespace flagcost::recipe {
namespace {

std::string positive_form(const std::string& option) {
  static const std::map<std::string, std::string> irregular{
      {"-Wl,-z,lazy", "-Wl,-z,now"},
      {"-Wl,-z,norelro", "-Wl,-z,relro"},
      {"-Wl,-z,execstack", "-Wl,-z,noexecstack"},
      {"-no-pie", "-pie"}};
  if (irregular.contains(option)) {
    return irregular.at(option);
  }
  if (option.starts_with("-U")) {
    return "-D" + option.substr(2);
  }
  const std::string plain = option.starts_with("-fno-") ? "-f" + option.substr(5) : option;
  return lower_case(plain) == "-fpie" || lower_case(plain) == "-fpic" ? "-fPIE" : plain;
}

} // namespace

Strings single_options(const Strings& flags) {
  static const std::map<std::string, std::string> takes_next_word{
      {"-Xassembler", "-Wa,"}, {"-D", "-D"}, {"-U", "-U"}, {"-z", "-Wl,-z,"}};
  static const Strings takes_list{"-Wa,", "-Wl,", "-Wp,", "-fsanitize="};
  Strings options;
  std::string pending;
  for (const auto& flag : flags) {
    if (takes_next_word.contains(flag)) {
      pending = takes_next_word.at(flag);
      continue;
    }
    const std::string whole = std::exchange(pending, "") + flag;
    const auto list = std::ranges::find_if(
        takes_list, [&](const std::string& start) { return whole.starts_with(start); });
    if (list == takes_list.end()) {
      options.push_back(whole);
      continue;
    }
    const std::string prefix = *list == "-Wp," ? "" : *list;
    for (const auto& part : split(replace_all(whole.substr(list->size()), "-z,", "-z "), ',')) {
      options.push_back(prefix + replace_all(part, "-z ", "-z,"));
    }
  }
  return options;
}

// gcc has -C and -CC.
bool is_for_rustc(std::string_view option) {
  return option.starts_with("--cfg=") ||
         ((option.starts_with("-C") || option.starts_with("-Z")) && option.size() > 3);
}

std::optional<std::string> stem_of(const std::string& option) {
  for (const std::string_view additive :
       {"-fsanitize", "-fno-sanitize", "-Werror", "-Wl,", "-Ctarget-feature", "-Clink-arg",
        "-Cllvm-args", "--cfg"}) {
    if (option.starts_with(additive)) {
      return std::nullopt;
    }
  }
  for (const std::string_view family : {"-fstack-protector", "-O"}) {
    if (option.starts_with(family)) {
      return std::string(family);
    }
  }
  return contains(option, "=") ? std::optional(option.substr(0, option.rfind('='))) : std::nullopt;
}

std::map<std::string, std::string> options_in_force(const Strings& flags) {
  // The preprocessor reads the options of -Wp after all others.
  Strings ordered = flags;
  std::ranges::stable_partition(ordered,
                                [](const auto& flag) { return !flag.starts_with("-Wp,"); });
  std::map<std::string, std::string> in_force;
  for (const auto& option : single_options(ordered)) {
    const std::string positive = positive_form(option);
    in_force[stem_of(positive).value_or(positive)] = option;
  }
  return in_force;
}

} // namespace flagcost::recipe
