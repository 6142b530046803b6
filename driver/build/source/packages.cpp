#include "base/support/shell_words.hpp"
#include "build/source/fetch.hpp"

#include <unistd.h>

namespace flagcost::source {

Strings missing_packages(const Strings& packages) {
  return filtered(packages, [](const std::string& package) {
    const Captured query =
        capture({.arguments = {"dpkg-query", "-W", "-f=${db:Status-Abbrev}", "--", package}});
    return query.outcome.ending == Ending::exited && !query.out.starts_with("ii") &&
           !query.out.starts_with("hi");
  });
}

void install_packages(const Strings& packages) {
  const Strings missing = missing_packages(packages);
  if (missing.empty()) {
    return;
  }
  // The update fails if any one archive is broken, and the others may well have the packages.
  const std::string script =
      fmt::format("exec >&2; {0}apt-get update -qq; {0}env DEBIAN_FRONTEND=noninteractive apt-get "
                  "install -y -q --no-install-recommends --no-remove -- {1}",
                  geteuid() == 0 ? "" : "sudo ", quote_words(missing));
  // A Process has no terminal, on which sudo could ask for the password.
  if (std::system(script.c_str()) != 0) {
    fail("--install: could not install {}; the reason is above", join(missing, ", "));
  }
}

} // namespace flagcost::source
