#pragma once

#include "build/source/source_cache.hpp"
#include "helpers/helpers.hpp"

namespace flagcost::source {

using Catch::Contains;

// A user's folder with a project in `prój 1/`, a recipe beside it and a cache.
class UserFolder {
public:
  UserFolder();

  fs::path operator/(const fs::path& name) const { return _folder / "my folder" / name; }
  // Returns the output without its line break. git has a configuration of its own here.
  std::string sh(const std::string& script) const;

  // Writes a recipe with `source = { KEYS }` and reads it.
  Source read(const std::string& keys, const fs::path& file = "r.toml") const;
  Snapshot snapshot(const std::string& keys, const fs::path& file = "r.toml");
  int downloads() const { return _downloads; }

  // Serves the folder on the loopback interface until `stop_serving`. Returns its address.
  std::string serve();
  void stop_serving() { _server.reset(); }

private:
  TemporaryFolder _folder;
  std::optional<Process> _server;
  int _downloads = 0;
};

} // namespace flagcost::source
