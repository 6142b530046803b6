#include "shim/log.hpp"

#include "shim/record.hpp"

namespace flagcost::shim {
namespace {

fs::path log_file(const fs::path& folder) {
  return folder / "shim.log";
}

} // namespace

void start_log(const fs::path& folder) {
  write_file(log_file(folder), "");
}

void append_to_log(const fs::path& folder, const Invocation& invocation) {
  Record record;
  record.add("kind", std::to_string(static_cast<int>(invocation.kind)));
  record.add("reuse", std::to_string(static_cast<int>(invocation.reuse)));
  record.add("directory", invocation.directory);
  record.add_all("argument", invocation.arguments);
  record.add_all("source", invocation.sources);
  record.add_all("output", invocation.outputs);
  record.add("obstacle", invocation.obstacle);
  append_to_file(log_file(folder), record.line());
}

std::vector<Invocation> read_log(const fs::path& folder) {
  Strings entries = split(try_read_file(log_file(folder)).value_or(""), '\n');
  entries.pop_back(); // empty, or the part of a line that a killed build left
  std::vector<Invocation> log;
  for (const auto& entry : entries) {
    const Record record(entry);
    log.push_back({.kind = static_cast<Invocation::Kind>(record.number("kind")),
                   .reuse = static_cast<Invocation::Reuse>(record.number("reuse")),
                   .directory = record.text("directory"),
                   .arguments = record.all("argument"),
                   .sources = record.paths("source"),
                   .outputs = record.paths("output"),
                   .obstacle = record.text("obstacle")});
  }
  return log;
}

} // namespace flagcost::shim
