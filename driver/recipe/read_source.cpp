#include "recipe/read_source.hpp"

#include "support/terminal.hpp"

#include <algorithm>

namespace flagcost::recipe {
namespace {

std::string read_sha256(const TomlTable& table) {
  constexpr std::size_t digits = 64;
  std::string hash = table.text("sha256");
  std::ranges::transform(hash, hash.begin(), [](char c) {
    return c >= 'A' && c <= 'F' ? static_cast<char>(c - 'A' + 'a') : c;
  });
  if (table.has("sha256") &&
      (hash.size() != digits || hash.find_first_not_of("0123456789abcdef") != std::string::npos)) {
    table.refuse("sha256", "'sha256' must be 64 hexadecimal digits, as `sha256sum FILE` prints");
  }
  return hash;
}

bool is_web_address(std::string_view address) {
  return address.starts_with("https://") || address.starts_with("http://");
}

std::string read_address(const TomlTable& table, std::string_view key) {
  std::string address = table.text(key);
  if (address.starts_with('-') || printable(address) != address) {
    table.refuse(key, fmt::format("'{}' cannot be an address", address));
  }
  if (is_web_address(address) && contains(split(address, '/').at(2), "@")) {
    table.refuse(key, "the address holds a login, which result files would publish with the "
                      "recipe; put the login in ~/.netrc instead");
  }
  return address;
}

Source read_url_source(const TomlTable& table) {
  const std::string url = read_address(table, "url");
  if (!is_web_address(url)) {
    table.refuse("url", "'url' must start with https:// or http://; for a file here, use 'path'");
  }
  if (contains(url, " ")) {
    table.refuse("url", "an address cannot hold a space; write it as %20");
  }
  if (url.ends_with(".dsc")) {
    table.refuse("url", "a .dsc file is only the list of a package's files; fetch them all with "
                        "`dget`, and name the .dsc file with 'path'");
  }
  table.require("sha256", "\"...\", with what `sha256sum FILE` prints for the archive");
  return {.url = url, .sha256 = read_sha256(table)};
}

Source read_git_source(const TomlTable& table) {
  const std::string address = read_address(table, "git");
  table.require("revision", R"("v1.2" (a tag, a branch or a commit))");
  const std::string revision = table.text("revision");
  // To `git fetch`, these would be options or instructions.
  if (revision.find_first_of("-+^") == 0 || revision.find_first_of(" :*") != std::string::npos ||
      printable(revision) != revision) {
    table.refuse("revision", fmt::format("'{}' is not a tag, a branch or a commit", revision));
  }
  // As in git, a colon before any slash makes it another machine's.
  const bool remote = contains(split(address, '/').front(), ":");
  return {.git = remote ? address : table.path(address).string(), .revision = revision};
}

// The one key that says where the source is.
std::string kind_of_source(const TomlTable& workload, const TomlTable& table) {
  table.allow_only({"path", "url", "git", "debian", "sha256", "revision"});
  Strings kinds{"path", "url", "git", "debian"};
  std::erase_if(kinds, [&](const std::string& kind) { return !table.has(kind); });
  if (kinds.size() != 1) {
    workload.refuse("source", "'source' needs exactly one of 'path', 'url', 'git' and 'debian'");
  }
  const std::string& kind = kinds.front();
  if (table.text(kind).empty()) {
    table.refuse(kind, fmt::format("'{}' is empty; say where the source is", kind));
  }
  if (table.has("revision") && kind != "git") {
    table.refuse("revision", "'revision' goes only with 'git'");
  }
  if (table.has("sha256") && (kind == "git" || kind == "debian")) {
    table.refuse("sha256", fmt::format("'sha256' goes only with 'path' and 'url'; {}",
                                       kind == "git" ? "a commit as 'revision' fixes the source"
                                                     : "apt verifies a package itself"));
  }
  return kind;
}

} // namespace

Source read_source(const TomlTable& workload) {
  workload.require("source", "{ path = \".\" }");
  if (!workload.has_table("source")) {
    return {.path = workload.path(workload.text("source")), .recipe_file = workload.file()};
  }
  const TomlTable table = workload.table("source");
  const std::string kind = kind_of_source(workload, table);
  if (kind == "path") {
    return {.path = table.path(table.text("path")),
            .sha256 = read_sha256(table),
            .recipe_file = table.file()};
  }
  if (kind == "url") {
    return read_url_source(table);
  }
  if (kind == "git") {
    return read_git_source(table);
  }
  const std::string package = table.text("debian");
  table.located("debian", [&] { check_name(replace_all(package, "+", "")); });
  return {.debian = package};
}

} // namespace flagcost::recipe
