#include "build/shim/rust_command.hpp"

#include "base/model/rust_options.hpp"

namespace flagcost::shim {
namespace {

// What a compiler takes that is older than an option, by the option's name.
const std::map<std::string, Strings> older_spellings{
    {"retpoline", {"-Ctarget-feature=+retpoline-indirect-branches,+retpoline-indirect-calls"}},
    {"retpoline-external-thunk",
     {"-Ctarget-feature=+retpoline-external-thunk,+retpoline-indirect-branches,"
      "+retpoline-indirect-calls"}},
    {"unsafe-allow-abi-mismatch", {}}};

} // namespace

// A file of arguments has one on each line.
RustCommand::RustCommand(const Strings& words) {
  Strings all;
  for (const std::string& word : words) {
    const auto file = word.starts_with('@') ? try_read_file(word.substr(1)) : std::nullopt;
    append(all, file ? lines(*file) : Strings{word});
  }
  _options = rust_options(all);
  for (const std::string& word : _options) {
    _source = word == "-" || (word.ends_with(".rs") && !word.starts_with('-')) ? word : _source;
  }
}

Strings RustCommand::values_of(std::string_view option) const {
  const std::string start = fmt::format("{}=", option);
  return transformed(filtered(_options, [&](auto& word) { return word.starts_with(start); }),
                     [&](const std::string& word) { return word.substr(start.size()); });
}

std::string RustCommand::last_value_of(std::string_view option) const {
  const Strings values = values_of(option);
  return values.empty() ? "" : values.back();
}

bool RustCommand::is_for_programs() const {
  const std::string target = last_value_of("--target");
  return !_source.empty() &&
         without(values_of("--print"), {"native-static-libs", "link-args"}).empty() &&
         !last_value_of("--crate-name").starts_with("build_script_") &&
         !contains(values_of("--crate-type"), "proc-macro") &&
         !contains(values_of("-Ccodegen-units"), units_of_build_tools) &&
         (target.empty() || (target.starts_with("x86_64-") && contains(target, "-linux-")));
}

bool RustCommand::has_lines() const {
  return has("-g") || !contains(Strings{"", "0", "none"}, last_value_of("-Cdebuginfo"));
}

RustCall RustCommand::record() const {
  const std::string named = last_value_of("--crate-name");
  const std::string crate = named.empty() ? fs::path(_source).stem().string() : named;
  const auto output = std::ranges::find(_options, "-o");
  return {.crate = crate,
          .file_stem = _options.end() - output > 1
                           ? fs::path(output[1]).stem().string()
                           : "lib" + crate + last_value_of("-Cextra-filename"),
          .source = _source == "-" ? "" : fs::absolute(_source).lexically_normal(),
          .has_lines = has_lines()};
}

Strings RustCompiler::spell(const Strings& flags) const {
  Strings spelled;
  for (const std::string& flag : flags) {
    if (!flag.starts_with("-C") && !flag.starts_with("-Z")) {
      spelled.push_back(flag);
      continue;
    }
    const std::string name = replace_all(flag.substr(2, flag.find('=') - 2), "_", "-");
    if (contains(stable_options, " " + name + "=val")) {
      spelled.push_back("-C" + flag.substr(2));
    } else if (contains(unstable_options, " " + name + "=val")) {
      spelled.push_back("-Z" + flag.substr(2));
    } else if (older_spellings.contains(name)) {
      append(spelled, older_spellings.at(name));
    } else {
      fail("{} has no option {}; check its name, or put a newer rustc first on PATH", version,
           flag.substr(0, flag.find('=')));
    }
  }
  return spelled;
}

} // namespace flagcost::shim
