#pragma once

#include "program/sandbox.hpp"

// What the tests of `flagcost test` share.
namespace flagcost::test {

// Runs `flagcost test`, which writes tests.db and prints JSON.
inline Reply test_with(const Sandbox& box, const std::string& arguments) {
  return box.sh("rm -f tests.db; flagcost test -o tests.db --format json " + arguments);
}

// The same for the folder bugs/.
inline Reply test_bugs(const Sandbox& box, const std::string& build, const std::string& command,
                       const std::string& arguments) {
  return test_with(box, fmt::format("--src bugs --build '{}' --test-command '{}' {}", build,
                                    command, arguments));
}

// Writes each failure of a variant as "TEST PART+PART FILE:LINE".
inline Strings failures_in(const Json& variant) {
  return transformed(variant.at("failures"), [](const Json& one) {
    const auto text = [&](const char* key) {
      return one.at(key).is_string() ? one.at(key).get<std::string>() : one.at(key).dump();
    };
    return fmt::format("{} {} {}:{}", text("test"), join(one.at("parts").get<Strings>(), "+"),
                       text("file"), text("line"));
  });
}

// A program in which `copy` overflows a buffer on line 8, without harm in a plain build. `wrong`
// always fails.
inline constexpr std::string_view copying_source = R"(#include <stdio.h>
#include <stdlib.h>
#include <string.h>
volatile size_t spare;
int check(const char* name) {
  char* copy = malloc(strlen(name) + spare + (strcmp(name, "copy") != 0));
  if (strcmp(name, "wrong") == 0) return 1;
  return strcmp(strcpy(copy, name), name);
}
#ifndef OWN_MAIN
int main(int count, char** words) { return check(strrchr(words[count - 1], '_') + 1); }
#endif
)";

} // namespace flagcost::test
