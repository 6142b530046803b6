#include "inventory/closure.hpp"

#include "inventory/library_root.hpp"
#include "support/interrupt.hpp"

#include <set>

namespace flagcost::inventory {
namespace {

// What the loader reads in a file.
struct Linking {
  const binary::Architecture* architecture = nullptr; // null unless it can be loaded
  std::string soname;
  std::string interpreter;
  Strings needed;
  Strings rpath;
  std::optional<Strings> runpath;
  std::uint32_t features = 0;
  bool is_program = false;
};

// One file of a process.
struct Loaded {
  Member member;
  const Linking* linking = nullptr;
  fs::path origin;         // the folder in which it was found
  Strings inherited_rpath; // of the files through which it was loaded, the nearest first
};

Strings expanded(const Strings& folders, const Loaded& file) {
  Strings result;
  for (std::string folder : folders) {
    for (const char* origin : {"$ORIGIN", "${ORIGIN}"}) {
      folder = replace_all(folder, origin, file.origin.native());
    }
    // Distributions differ in what $LIB stands for.
    for (const std::string& lib :
         Strings{fmt::format("lib/{}", file.linking->architecture->multiarch), "lib64", "lib"}) {
      append_new(result, {replace_all(replace_all(folder, "${LIB}", lib), "$LIB", lib)});
    }
  }
  return result;
}

class ClosureFinder {
public:
  explicit ClosureFinder(Inventory& inventory) : _inventory(inventory) {
    for (const Member& member : inventory.members) {
      _paths.emplace(identity_of(member), member.path);
      if (const std::string& soname = linking_of(member).soname; !soname.empty()) {
        _neighbours.emplace(std::pair(member.tree.get(), soname), member);
      }
      if (member.tree && member.tree->is_package &&
          std::ranges::count(_packages, member.tree) == 0) {
        _packages.push_back(member.tree);
      }
    }
  }

  std::optional<Closure> find(const Member& member) {
    const Linking& linking = linking_of(member);
    if (!linking.architecture) {
      return std::nullopt;
    }
    const bool has_root = member.is_packed || (member.tree && member.tree->is_root());
    const LibraryRoot& root = root_for(has_root ? member.tree : nullptr);

    Closure closure{member.path};
    std::deque<Loaded> process{{member, &linking, folder_of(member, has_root)}};
    std::set<std::string> names{linking.soname, ""};
    for (std::size_t next = 0; next < process.size(); ++next) {
      const Loaded& file = process[next];
      Strings wanted = file.linking->needed;
      if (next == 0 && !linking.interpreter.empty()) {
        wanted.insert(wanted.begin(), root.preloaded().begin(), root.preloaded().end());
        wanted.insert(wanted.begin(), linking.interpreter);
      }
      for (const std::string& name : wanted) {
        if (!names.insert(name).second) {
          continue;
        }
        auto library = search(name, file, root);
        // A library may rely on the program to have loaded another one, or to say where it lies.
        const auto neighbour = _neighbours.find({member.tree.get(), name});
        if (!library && !linking.is_program && neighbour != _neighbours.end()) {
          const Member& beside = neighbour->second;
          library = {beside, &linking_of(beside), folder_of(beside, has_root)};
        }
        if (!library) {
          closure.missing.push_back(name);
          add_missing(name, member, has_root);
        } else if (!find_by(process, library->linking, &Loaded::linking)) {
          names.insert(library->linking->soname);
          process.push_back(*library);
          closure.libraries.push_back(add_library(library->member));
        }
      }
    }
    closure.unmarked = unmarked_files(process, closure);
    return closure;
  }

private:
  static std::string identity_of(const Member& member) {
    std::error_code absent;
    return member.is_packed ? member.path : fs::canonical(member.stored, absent).string();
  }

  static fs::path folder_of(const Member& member, bool has_root) {
    std::error_code absent;
    return (has_root ? fs::path("/" + member.place) : fs::canonical(member.stored, absent))
        .parent_path();
  }

  const LibraryRoot& root_for(const std::shared_ptr<const FileTree>& tree) {
    if (!_roots.contains(tree.get())) {
      auto trees = tree && tree->is_package ? _packages : decltype(_packages)();
      trees.insert(trees.begin(), tree ? 1 : 0, tree);
      _roots.emplace(tree.get(), std::move(trees));
    }
    return _roots.at(tree.get());
  }

  const Linking& linking_of(const Member& member) {
    throw_if_interrupted();
    const auto [entry, is_new] = _linkings.try_emplace(identity_of(member));
    try {
      if (const auto binary = is_new ? binary::read_binary(member) : binary::Binary{};
          is_new && binary.is_linked() && !binary.is_kernel) {
        entry->second = {binary.architecture,
                         binary.soname,
                         binary.interpreter,
                         binary.needed,
                         binary.runpath ? Strings() : binary.library_paths,
                         binary.runpath,
                         binary.images.front().features,
                         binary.kind == binary::BinaryKind::executable};
      }
    } catch (const Error&) {
      // The loader passes over a library for another machine. The audit reports a damaged member.
      entry->second = {};
    }
    return entry->second;
  }

  std::optional<Loaded> search(const std::string& name, const Loaded& by, const LibraryRoot& root) {
    Strings rpath = expanded(by.linking->rpath, by);
    append(rpath, by.inherited_rpath);
    Strings folders = by.linking->runpath ? expanded(*by.linking->runpath, by) : rpath;
    append(folders, root.system_folders(*by.linking->architecture));
    const Strings paths = contains(name, "/")
                              ? expanded({name}, by)
                              : transformed(folders, [&](const std::string& folder) {
                                  return (fs::path(folder) / name).string();
                                });
    for (const std::string& path : paths) {
      // Where a relative path leads depends on the folder in which the program is started.
      const auto member = path.starts_with('/') ? root.file(path) : std::nullopt;
      if (member && linking_of(*member).architecture == by.linking->architecture) {
        return Loaded{*member, &linking_of(*member), fs::path(path).parent_path(), rpath};
      }
    }
    return std::nullopt;
  }

  // Returns the path under which it is audited.
  std::string add_library(const Member& library) {
    const auto [known, is_new] = _paths.try_emplace(identity_of(library), library.path);
    if (is_new) {
      _inventory.members.push_back(library);
    }
    return known->second;
  }

  void add_missing(const std::string& name, const Member& program, bool has_root) {
    const std::string path = has_root ? program.tree->path_of(place_of(name)) : name;
    std::string where = has_root ? "in " + program.tree->path : "on this machine";
    where += has_root && program.tree->is_package ? "; name the library's package too" : "";
    if (_missing.insert(path).second) {
      _inventory.unaudited.push_back(
          {path, place_of(name),
           fmt::format("{} needs this library, which was not found {}", program.name, where)});
    }
  }

  static std::vector<UnmarkedFiles> unmarked_files(const std::deque<Loaded>& process,
                                                   const Closure& closure) {
    return transformed(
        process.front().linking->architecture->features, [&](const binary::Feature& feature) {
          UnmarkedFiles files{feature.name, feature.is_per_process};
          for (std::size_t i = 0; i < process.size(); ++i) {
            if ((process[i].linking->features & feature.bit) == 0) {
              files.paths.push_back(i == 0 ? closure.path : closure.libraries[i - 1]);
            }
          }
          return files;
        });
  }

  Inventory& _inventory;
  std::vector<std::shared_ptr<const FileTree>> _packages;
  std::map<const FileTree*, LibraryRoot> _roots;
  // The next two are by a file's identity, which is the same under all of its names.
  std::map<std::string, Linking> _linkings;
  std::map<std::string, std::string> _paths; // of the members
  std::set<std::string> _missing;
  std::map<std::pair<const FileTree*, std::string>, Member> _neighbours; // by tree and soname
};

} // namespace

std::vector<Closure> add_closures(Inventory& inventory) {
  ClosureFinder finder(inventory);
  std::vector<Closure> closures;
  for (const Member& member : std::vector(inventory.members)) {
    if (auto closure = finder.find(member)) {
      closures.push_back(std::move(*closure));
    }
  }
  return closures;
}

} // namespace flagcost::inventory
