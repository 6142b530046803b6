#pragma once

#include "build/builder/toolchain.hpp"

namespace flagcost::test {

// A toolchain without a compiler. It supports every flag but -fbad, and hands a build its flags in
// the variable $FLAGS.
class FakeToolchain : public build::Toolchain {
public:
  explicit FakeToolchain(Identity identity) : _identity(std::move(identity)) {}

  const Identity& identity() const override { return _identity; }

  std::optional<std::string> why_unsupported(const Flags& flags) const override {
    return contains(flags.compile, "-fbad") ? std::optional("no such flag") : std::nullopt;
  }

  Environment intercept(const fs::path& /*folder*/, shim::Settings settings) const override {
    return {{"FLAGS", join(settings.compile_flags, " ")}};
  }

private:
  Identity _identity;
};

} // namespace flagcost::test
