#include "audit/inventory/loader.hpp"

#include "audit/inventory/loader_cache.hpp"

#include <llvm/BinaryFormat/ELF.h>

namespace flagcost::inventory {
namespace {

// What the loaders know about an architecture.
struct LoaderFacts {
  std::string glibc_path;
  std::string musl_name;
  std::uint32_t cache_flags = 0;
  Strings platforms;    // what $PLATFORM can stand for
  Strings levels;       // the folders in glibc-hwcaps, the best first
  Strings capabilities; // further folders that glibc searched until version 2.37
};

const LoaderFacts& loader_facts(const binary::Architecture& architecture) {
  static const std::map<std::uint16_t, LoaderFacts> facts{
      {llvm::ELF::EM_X86_64,
       {"/lib64/ld-linux-x86-64.so.2",
        "ld-musl-x86_64",
        0x303,
        {"xeon_phi", "haswell", "x86_64"},
        {"x86-64-v4", "x86-64-v3", "x86-64-v2"},
        {"avx512_1", "x86_64"}}},
      {llvm::ELF::EM_AARCH64,
       {"/lib/ld-linux-aarch64.so.1", "ld-musl-aarch64", 0xa03, {"aarch64"}, {}, {"atomics"}}}};
  return facts.at(architecture.elf_machine);
}

SearchPaths search_paths(const Strings& paths, bool is_certain) {
  return transformed(paths, [&](const std::string& path) { return SearchPath{path, is_certain}; });
}

// Each path that has the variable becomes one for each of its values.
SearchPaths with_values(const SearchPaths& paths, const std::string& variable,
                        const Strings& values) {
  SearchPaths result;
  for (const SearchPath& one : paths) {
    const std::string braced = "${" + variable + "}";
    if (!contains(one.path, "$" + variable) && !contains(one.path, braced)) {
      result.push_back(one);
      continue;
    }
    for (const std::string& value : values) {
      result.push_back({replace_all(replace_all(one.path, "$" + variable, value), braced, value),
                        one.is_certain && values.size() == 1});
    }
  }
  return result;
}

bool looks_like_path(std::string_view text) {
  return text.starts_with('/') && std::ranges::all_of(text, [](unsigned char letter) {
           return letter > ' ' && letter < 127;
         });
}

} // namespace

Loader::Loader(const LibraryRoot& root, const binary::Architecture& architecture, std::string path)
    : _root(root), _architecture(architecture), _path(std::move(path)),
      _is_musl(binary::file_name_of(_path).starts_with("ld-musl-")) {
  if (_is_musl) {
    const fs::path prefix = fs::path(_path).parent_path().parent_path();
    const std::string list = prefix / "etc" / (loader_facts(architecture).musl_name + ".path");
    _system_folders = search_paths(root.file(list) ? root.words_in(list)
                                                   : Strings{"/lib", "/usr/local/lib", "/usr/lib"},
                                   true);
    return;
  }
  _preloaded = root.words_in("/etc/ld.so.preload");
  read_own_file();
  if (root.is_of_packages()) {
    // A system has these in its list, whether or not one of the packages brings that.
    Strings folders = root.configured_folders();
    append_new(folders, {"/usr/local/lib"});
    const SearchPaths configured = search_paths(folders, false);
    _system_folders.insert(_system_folders.begin(), configured.begin(), configured.end());
  } else {
    read_cache();
  }
}

std::string Loader::usual_path(const LibraryRoot& root, const binary::Architecture& architecture,
                               const Strings& needed) {
  const LoaderFacts& facts = loader_facts(architecture);
  const std::string musl_path = "/lib/" + facts.musl_name + ".so.1";
  const bool needs_musl = std::ranges::any_of(needed, [](const std::string& name) {
    return name == "libc.so" || name.starts_with("libc.musl-");
  });
  return needs_musl || (!root.file(facts.glibc_path) && root.file(musl_path)) ? musl_path
                                                                              : facts.glibc_path;
}

// Each distribution builds its folders and the path of the cache into the loader, where they are
// plain texts. $LIB stands for the end of the first folder.
void Loader::read_own_file() {
  constexpr std::size_t largest_loader = std::size_t{16} << 20U;
  const auto file = _root.file(_path);
  const std::string content = file ? try_read_file(file->stored, largest_loader).value_or("") : "";
  Strings folders;
  for (std::string_view rest = content; !rest.empty();) {
    const std::string_view text = rest.substr(0, rest.find('\0'));
    rest = slice(rest, text.size() + 1);
    if (looks_like_path(text) && text.ends_with("/ld.so.cache")) {
      _cache_path = text;
    } else if (looks_like_path(text) && text.ends_with('/') && contains(text, "/lib")) {
      append_new(folders, {std::string(text.substr(0, text.size() - 1))});
    }
  }
  const std::string multiarch = fmt::format("lib/{}", _architecture.multiarch);
  if (folders.empty()) {
    _lib_values = {multiarch, "lib64", "lib"};
    for (const std::string& lib : _lib_values) {
      append(_system_folders, search_paths({"/" + lib, "/usr/" + lib}, false));
    }
  } else {
    _lib_values = {folders[0].ends_with(multiarch) ? multiarch : binary::file_name_of(folders[0])};
    _system_folders = search_paths(folders, true);
  }
}

void Loader::read_cache() {
  constexpr std::size_t largest_cache = std::size_t{64} << 20U;
  const auto file = _root.file(_cache_path);
  try {
    const auto content = file ? try_read_file(file->stored, largest_cache) : "";
    if (!content) {
      fail("cannot be read");
    }
    // Without a cache, a program that needs one of these folders starts only after ldconfig.
    if (content->empty()) {
      append(_system_folders, search_paths(_root.configured_folders(), true));
      return;
    }
    for (const CachedLibrary& library : read_loader_cache(*content)) {
      if (library.flags != loader_facts(_architecture).cache_flags) {
        continue;
      }
      // The loader takes only one entry, even if that file is gone.
      SearchPaths& paths = _cache[std::string(library.name)];
      if (paths.empty() || !paths.back().is_certain) {
        paths.push_back({std::string(library.path), !library.has_conditions});
      }
    }
  } catch (const Error& error) {
    _damaged_cache = {file->path, file->name,
                      fmt::format("it {}, so the libraries that are loaded cannot be told; run "
                                  "ldconfig",
                                  error.what())};
  }
}

SearchPaths Loader::expand(const std::string& path, const fs::path& origin) const {
  SearchPaths paths{{path}};
  if (!_is_musl) {
    paths = with_values(with_values(paths, "LIB", _lib_values), "PLATFORM",
                        loader_facts(_architecture).platforms);
  }
  return with_values(paths, "ORIGIN", {origin});
}

// The folder's subfolders for kinds of processor. Those from before glibc-hwcaps nest, as in
// tls/haswell/avx512_1.
const Strings& Loader::subfolders_of(const std::string& folder) {
  const auto [entry, is_new] = _subfolders.try_emplace(folder);
  if (!is_new || _is_musl || !folder.starts_with('/')) {
    return entry->second;
  }
  const LoaderFacts& facts = loader_facts(_architecture);
  const auto add_below = [&](const Strings& parents, const Strings& names) {
    for (const std::string& parent : parents) {
      for (const std::string& name : names) {
        if (const std::string path = fs::path(parent) / name; _root.has_folder(path)) {
          append_new(entry->second, {path});
        }
      }
    }
  };
  std::vector<Strings> steps{{"tls"}, facts.platforms};
  append(steps, transformed(facts.capabilities, [](const auto& name) { return Strings{name}; }));
  for (const Strings& names : steps) {
    Strings parents = entry->second;
    parents.push_back(folder);
    add_below(parents, names);
  }
  add_below({folder + "/glibc-hwcaps"}, facts.levels);
  return entry->second;
}

void Loader::add_paths(const std::string& name, const SearchPaths& folders, SearchPaths& paths) {
  for (const SearchPath& folder : folders) {
    for (const std::string& subfolder : subfolders_of(folder.path)) {
      paths.push_back({fs::path(subfolder) / name, false});
    }
    paths.push_back({fs::path(folder.path) / name, folder.is_certain});
  }
}

SearchPaths Loader::paths_for(const std::string& name, const SearchPaths& folders) {
  // musl's loader is its C library too, under all the names of that.
  for (const char* part : {"c", "pthread", "rt", "m", "dl", "util", "xnet"}) {
    if (_is_musl && name.starts_with(fmt::format("lib{}.", part))) {
      return {{_path}};
    }
  }
  SearchPaths paths;
  add_paths(name, folders, paths);
  if (const auto cached = _cache.find(name); cached != _cache.end()) {
    // If the chosen entry's file is gone, the search goes on in the folders.
    bool has_all_so_far = true;
    for (const SearchPath& entry : cached->second) {
      has_all_so_far = has_all_so_far && _root.file(entry.path);
      paths.push_back({entry.path, entry.is_certain && has_all_so_far});
    }
  }
  add_paths(name, _system_folders, paths);
  return paths;
}

} // namespace flagcost::inventory
