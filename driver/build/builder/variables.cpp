#include "build/builder/variables.hpp"

#include "base/support/environment.hpp"
#include "base/support/installation.hpp"
#include "base/support/pattern.hpp"

#include <unistd.h>

namespace flagcost::build {

const Strings& ignored_variables() {
  static const Strings names{"CFLAGS",
                             "CXXFLAGS",
                             "CPPFLAGS",
                             "LDFLAGS",
                             "ASFLAGS",
                             "RUSTFLAGS",
                             "CARGO_ENCODED_RUSTFLAGS",
                             "CARGO_BUILD_RUSTFLAGS"};
  return names;
}

Environment header_environment() {
  Environment environment;
  for (const auto* name : {"C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"}) {
    environment[name] = join(
        without({(data_folder() / "include").string(), environment_variable(name)}, {""}), ":");
  }
  return environment;
}

Environment common_environment() {
  Environment environment = header_environment();
  // Many build scripts name these, so they are made the same from every terminal. A build writes to
  // a log, under the C locale, and its shell sets its own variables.
  Strings withheld{"LANG", "LANGUAGE", "MAKEFLAGS", "OLDPWD", "PWD", "SHLVL", "_"};
  append(withheld, ignored_variables());
  for (const auto& [name, value] : variables_with({})) {
    if (name.starts_with("LC_") || contains(withheld, name)) {
      environment[name] = std::nullopt;
    }
  }
  environment["LC_ALL"] = "C";
  environment["TERM"] = "dumb";
  return environment;
}

Environment library_environment() {
  Environment environment = common_environment();
  for (const auto& [name, value] : variables_with({})) {
    // Slurm sets these three for each job.
    if (tells_of_surroundings(name) ||
        contains(Strings{"ENVIRONMENT", "HOSTNAME", "TMPDIR"}, name)) {
      environment.try_emplace(name, std::nullopt);
    }
  }
  return environment;
}

Variables variables_with(const Environment& changes) {
  Variables variables;
  for (char** entry = environ; *entry; ++entry) {
    const std::string name = split(*entry, '=').front();
    variables[name] = environment_variable(name);
  }
  for (const auto& [name, value] : changes) {
    variables.erase(name);
    if (value) {
      variables[name] = *value;
    }
  }
  return variables;
}

bool tells_of_surroundings(std::string_view name) {
  static const Pattern by_word(
      "^(COLUMNS|LINES)$|(^|_)(ASKPASS|(COLOR|[A-Z]|WEZ)?TERM(CAP|INAL|INATOR|INFO)?|COLORFGBG|"
      "COLORS|DISPLAY|ID|PANE|PID|PS[0-4]|SESSION|SOCK|SOCKET|TTY|UUID|WINDOW(ID|PATH)?|XAUTHORITY)"
      "(_|$)");
  static const Pattern by_maker("^(ALACRITTY|ATUIN|CI_|DBUS_|DESKTOP_|GHOSTTY|GITHUB_|GNOME_|"
                                "INSIDE_EMACS|JOURNAL_STREAM|KDE_|"
                                "KITTY_|KONSOLE_|MOTD_|RECIPE_FOLDER|RUNNER_|SLURM|SSH_|STARSHIP_|"
                                "STY$|SUDO_|TMUX|VSCODE_|VTE_|"
                                "WSL_?|XDG_(ACTIVATION|CURRENT|MENU|RUNTIME|SEAT|VTNR)|ZELLIJ)");
  return by_word.find(name, 0) || by_maker.find(name, 0);
}

std::set<std::string> surroundings_named_in(std::string_view text) {
  static const Pattern capitals(R"(\b[A-Z][A-Z0-9_]+\b)");
  std::set<std::string> words;
  while (const auto word = capitals.find(text, 0)) {
    words.emplace(*word);
    text.remove_prefix(static_cast<std::size_t>(word->end() - text.begin()));
  }
  std::erase_if(words, std::not_fn(tells_of_surroundings));
  return words;
}

} // namespace flagcost::build
