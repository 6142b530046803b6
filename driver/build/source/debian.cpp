#include "base/support/environment.hpp"
#include "base/support/shell_words.hpp"
#include "build/source/fetch.hpp"
#include "build/source/source_cache.hpp"

#include <fnmatch.h>

namespace flagcost::source {
namespace {

// The path that a setting of the system's apt configuration names.
fs::path configured_path(const std::string& setting) {
  const Strings words =
      split_words(capture({.arguments = {"apt-config", "shell", "V", setting}}).out);
  return words.empty() ? "" : words.front().substr(2);
}

// Sets up a private apt state below `folder` and returns the configuration that selects it.
fs::path private_apt(const fs::path& folder) {
  std::vector<fs::path> lists{configured_path("Dir::Etc::SourceList/f")};
  std::error_code absent;
  for (const auto& entry :
       fs::directory_iterator(configured_path("Dir::Etc::SourceParts/d"), absent)) {
    lists.push_back(entry.path());
  }
  fs::create_directories(folder / "parts");
  fs::create_directories(folder / "lists/partial");
  for (std::size_t i = 0; i < lists.size(); ++i) {
    const auto text = try_read_file(lists[i]);
    if (text && (lists[i].extension() == ".list" || lists[i].extension() == ".sources")) {
      write_file(folder / "parts" / (std::to_string(i) + lists[i].extension().string()),
                 with_source_entries(*text));
    }
  }
  // These hooks would update the system's own caches, which must stay as they are.
  write_file(folder / "apt.conf", "#clear APT::Update::Pre-Invoke;\n"
                                  "#clear APT::Update::Post-Invoke;\n"
                                  "#clear APT::Update::Post-Invoke-Success;\n");
  return folder / "apt.conf";
}

// Returns the source packages whose names match, from apt's lists in this folder.
Strings packages_like(const std::string& pattern, const fs::path& lists) {
  Strings names;
  for (const auto& list : files_below(lists)) {
    if (!contains(list.filename().string(), "_Sources")) {
      continue;
    }
    constexpr std::string_view field = "Package: ";
    const Captured index = capture({.arguments = {"/usr/lib/apt/apt-helper", "cat-file", list}});
    for (const auto& line : lines(index.out)) {
      if (line.starts_with(field) && fnmatch(pattern.c_str(), &line[field.size()], 0) == 0) {
        append_new(names, {line.substr(field.size())});
      }
    }
  }
  return names;
}

struct SourceVersion {
  std::string package;
  std::string version;
};

// Reads the output of `apt-cache madison`, which lists source packages archive by archive.
std::vector<SourceVersion> newest_first(std::string_view madison) {
  std::vector<SourceVersion> versions;
  for (const auto& line : lines(madison)) {
    if (const Strings fields = split(line, '|');
        fields.size() == 3 && fields[2].ends_with("Sources")) {
      versions.push_back({std::string(trim(fields[0])), std::string(trim(fields[1]))});
    }
  }
  std::ranges::stable_sort(versions, [](const SourceVersion& one, const SourceVersion& other) {
    return capture({.arguments = {"dpkg", "--compare-versions", one.version, "gt", other.version}})
        .ok();
  });
  return versions;
}

} // namespace

std::string with_source_entries(std::string_view sources) {
  std::string result;
  for (const auto& line : lines(sources)) {
    const std::string_view text = trim(line);
    if (text.starts_with("deb ") || text.starts_with("deb\t")) {
      result += "deb-src" + std::string(text.substr(3));
    } else if (text.starts_with("Types:")) {
      result += "Types: deb-src";
    } else {
      result += line;
    }
    result += '\n';
  }
  return result;
}

fs::path download_debian_source(const std::string& package, const std::string& preferred,
                                const fs::path& folder) {
  if (find_programs("apt-get").empty()) {
    fail("there is no apt-get here to fetch the source package '{}'", package);
  }
  const fs::path state = folder / "apt";
  const fs::path configuration = private_apt(state);
  const auto apt = [&](const std::string& program, const Strings& words) {
    Strings arguments{program,
                      "-c",
                      configuration.string(),
                      "-oDir::Etc::SourceList=/dev/null",
                      "-oDir::Etc::SourceParts=" + (state / "parts").string(),
                      "-oDir::State::Lists=" + (state / "lists").string(),
                      "-oDir::Cache=" + state.string(),
                      "-oAcquire::Source-Symlinks=false"}; // copy from a file: mirror too
    append(arguments, words);
    return capture({.arguments = arguments, .folder = folder, .timeout_seconds = download_seconds});
  };
  // The status of the update is ignored, since it fails whenever one of the archives has no
  // sources.
  const Captured update = apt("apt-get", {"update", "-qq"});
  const Strings errors =
      filtered(lines(update.err), [](auto& line) { return !contains(line, "unsandboxed"); });
  std::string problem = fmt::format("apt knows no source package '{}' {}", package,
                                    error_excerpt(join(errors, "\n")));

  // The files of a version may be gone, so each is tried.
  const bool has_wildcards = package.find_first_of("*?[") != std::string::npos;
  Strings query{"madison"};
  append(query, has_wildcards ? packages_like(package, state / "lists") : Strings{package});
  auto versions = newest_first(apt("apt-cache", query).out);
  std::ranges::stable_partition(versions, [&](auto& one) { return one.version == preferred; });
  for (const auto& [name, version] : versions) {
    const std::string wanted = fmt::format("{}={}", name, version);
    const Captured download =
        apt("apt-get", {"source", "--download-only", "--only-source", wanted});
    for (const auto& file : files_below(folder)) {
      if (file.extension() == ".dsc" && download.ok()) {
        return file;
      }
      if (file.extension() == ".dsc") {
        fs::remove(file);
      }
    }
    problem = fmt::format("apt could not fetch {}: {}", wanted, error_excerpt(download.err));
  }
  fail("{}", trim(problem));
}

std::string describe_package(const fs::path& dsc_file) {
  // The file's name lacks the version's epoch.
  const Strings all = lines(read_file(dsc_file));
  const auto field = [&](std::string_view name) {
    const auto line = std::ranges::find_if(all, [&](auto& one) { return one.starts_with(name); });
    return line == all.end() ? "" : trim(std::string_view(*line).substr(name.size()));
  };
  return fmt::format("{}{} {}", Snapshot::package_prefix, field("Source:"), field("Version:"));
}

void unpack_package(const fs::path& dsc_file, const fs::path& folder) {
  run_tool({.arguments = {"dpkg-source", "--no-copy", "-x", dsc_file.string(), folder.string()}},
           "dpkg-dev", "unpack " + dsc_file.filename().string());
}

} // namespace flagcost::source
