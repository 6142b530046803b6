#include "recipe/read_source.hpp"

namespace flagcost::recipe {

Source read_source(const TomlTable& workload) {
  workload.require("source", "{ path = \".\" }");
  if (!workload.has_table("source")) {
    return {.path = workload.path(workload.text("source"))};
  }
  const TomlTable table = workload.table("source");
  table.allow_only({"path", "debian"});
  if (table.has("path") == table.has("debian")) {
    workload.refuse("source", "'source' needs either 'path' or 'debian'");
  }
  if (table.has("path")) {
    return {.path = table.path(table.text("path"))};
  }
  const std::string package = table.text("debian");
  table.located("debian", [&] { check_name(replace_all(package, "+", "")); });
  return {.debian = package};
}

} // namespace flagcost::recipe
