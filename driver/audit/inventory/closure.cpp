#include "audit/inventory/closure.hpp"

#include "audit/inventory/loader.hpp"
#include "base/support/interrupt.hpp"

#include <llvm/BinaryFormat/ELF.h>

#include <set>

namespace flagcost::inventory {
namespace {

// What the loader reads in a file.
struct Loadable : binary::Linking {
  std::uint64_t machine = 0;                          // 0 unless it is ELF with 64 bits
  const binary::Architecture* architecture = nullptr; // null if its loader is not known
  std::uint32_t features = 0;
  bool is_program = false;
};

// One file of a process.
struct Loaded {
  Member member;
  const Loadable* linking = nullptr;
  fs::path origin;             // the folder in which it was found
  SearchPaths inherited_rpath; // of the files through which it was loaded, the nearest first
  bool is_certain = true;      // it is loaded on every processor
};

// Files that the loader keeps together, and in which a name stands for one library. The program has
// such a scope, and so has each of its auditors.
struct LoaderScope {
  std::deque<Loaded> files;
  std::set<std::string> settled_names; // those that every processor has looked up by now
};

// What is known while the libraries of one member are found.
struct Process {
  Loaded program;
  bool has_root = false;
  const LibraryRoot& root;
  Loader& loader;
  Closure closure;
};

Loadable read_linking(const Member& member) {
  std::uint64_t machine = 0;
  try {
    const std::string header = read_file(member.stored, sizeof(llvm::ELF::Elf64_Ehdr));
    if (header.starts_with("\177ELF\2\1")) {
      machine = little_endian(header, offsetof(llvm::ELF::Elf64_Ehdr, e_machine), 2);
    }
    if (const auto binary = binary::read_binary(member, binary::Depth::headers);
        binary.is_linked() && !binary.is_kernel) {
      return {binary, machine, binary.architecture, binary.images.front().features,
              binary.kind == binary::BinaryKind::executable};
    }
  } catch (const Error&) {
    return {{}, machine}; // the audit will say what is wrong with the file
  }
  return {{}, machine};
}

class ClosureFinder {
public:
  explicit ClosureFinder(Inventory& inventory) : _inventory(inventory) {
    for (const Member& member : inventory.members) {
      _paths.emplace(identity_of(member), member.path);
      if (const Loadable& linking = linking_of(member);
          linking.architecture && !linking.is_program) {
        const std::string name =
            linking.soname.empty() ? binary::file_name_of(member.path) : linking.soname;
        _neighbours.emplace(std::pair(member.tree.get(), name), member);
      }
      if (member.tree && member.tree->is_package &&
          std::ranges::count(_packages, member.tree) == 0) {
        _packages.push_back(member.tree);
      }
    }
  }

  std::optional<Closure> find(const Member& member) {
    const Loadable& linking = linking_of(member);
    if (!linking.architecture) {
      if (!linking.needed.empty()) {
        add_unaudited({member.path, member.name,
                       "the libraries that it loads cannot be found for its architecture; audit it "
                       "without --closure, and name them too"});
      }
      return std::nullopt;
    }
    const bool has_root = member.is_packed || (member.tree && member.tree->is_root());
    const LibraryRoot& root = root_for(has_root ? member.tree : nullptr);
    const Loaded program{member, &linking, folder_of(member, has_root)};
    Process process{program, has_root, root, loader_for(root, linking), {member.path}};
    for (const binary::Feature& feature : linking.architecture->features) {
      process.closure.unmarked.push_back({feature.name, feature.is_per_process});
    }
    note_marks(member.path, linking, process.closure);

    LoaderScope scope{{program}, {linking.soname}};
    if (!linking.interpreter.empty()) {
      load(linking.interpreter, Need::required, program, scope, process);
      for (const std::string& name : process.loader.preloaded()) {
        load(name, Need::required, program, scope, process);
      }
    }
    load_dependencies(scope, process);
    for (const std::string& name : process.loader.is_musl() ? Strings() : linking.auditors) {
      LoaderScope own_scope;
      load(name, Need::optional, program, own_scope, process);
      load_dependencies(own_scope, process);
    }
    return process.closure;
  }

private:
  enum class Need : std::uint8_t { required, optional };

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

  Loader& loader_for(const LibraryRoot& root, const Loadable& linking) {
    const binary::Architecture& architecture = *linking.architecture;
    const std::string path = linking.interpreter.empty()
                                 ? Loader::usual_path(root, architecture, linking.needed)
                                 : linking.interpreter;
    Loader& loader =
        _loaders.try_emplace({&root, &architecture, path}, root, architecture, path).first->second;
    if (loader.damaged_cache() && !linking.needed.empty()) {
      add_unaudited(*loader.damaged_cache());
    }
    return loader;
  }

  const Loadable& linking_of(const Member& member) {
    throw_if_interrupted();
    const auto [entry, is_new] = _linkings.try_emplace(identity_of(member));
    // Opening a pipe could block.
    if (std::error_code absent; is_new && fs::is_regular_file(member.stored, absent)) {
      entry->second = read_linking(member);
    }
    return entry->second;
  }

  void load_dependencies(LoaderScope& scope, Process& process) {
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows meanwhile
    for (std::size_t next = 0; next < scope.files.size(); ++next) {
      const Loaded& file = scope.files[next];
      const auto load_all = [&](const Strings& names, Need need) {
        for (const std::string& name : names) {
          load(name, need, file, scope, process);
        }
      };
      load_all(file.linking->needed, Need::required);
      if (!process.loader.is_musl()) {
        load_all(file.linking->filtees, Need::required);
        load_all(file.linking->auxiliary_filtees, Need::optional);
      }
    }
  }

  void load(const std::string& name, Need need, const Loaded& by, LoaderScope& scope,
            Process& process) {
    if (name.empty() || scope.settled_names.contains(name)) {
      return;
    }
    const std::vector<Loaded> libraries = search(name, by, process);
    // Any package that is not audited may bring an optional library.
    if (libraries.empty() && (need == Need::required || process.root.is_of_packages())) {
      append_new(process.closure.missing, {name});
      add_missing(name, process);
    }
    // A name with a variable such as $ORIGIN can stand for another file next time.
    if (by.is_certain && !libraries.empty() && !contains(name, "$")) {
      scope.settled_names.insert(name);
    }
    for (const Loaded& library : libraries) {
      if (library.is_certain) {
        scope.settled_names.insert(library.linking->soname);
      }
      if (find_by(scope.files, library.linking, &Loaded::linking)) {
        continue;
      }
      scope.files.push_back(library);
      if (const std::string path = add_library(library.member);
          !contains(process.closure.libraries, path)) {
        process.closure.libraries.push_back(path);
        note_marks(path, *library.linking, process.closure);
      }
    }
  }

  // All files that the name can stand for.
  std::vector<Loaded> search(const std::string& name, const Loaded& by, Process& process) {
    const auto expanded = [&](const Strings& paths) {
      SearchPaths result;
      for (const std::string& path : paths) {
        append(result, process.loader.expand(path, by.origin));
      }
      return result;
    };
    // musl treats RUNPATH as glibc treats RPATH.
    const Loadable& linking = *by.linking;
    const bool has_own_path = linking.runpath && !process.loader.is_musl();
    SearchPaths rpath =
        expanded(has_own_path ? Strings() : linking.runpath.value_or(linking.library_paths));
    append(rpath, by.inherited_rpath);
    const SearchPaths paths =
        contains(name, "/")
            ? expanded({name})
            : process.loader.paths_for(name, has_own_path ? expanded(*linking.runpath) : rpath);

    std::vector<Loaded> found;
    for (const SearchPath& tried : paths) {
      if (!tried.path.starts_with('/')) {
        add_relative(tried.path, by);
        continue;
      }
      // The loader passes over a library for another machine.
      const auto member = process.root.file(tried.path);
      if (member && linking_of(*member).machine == process.program.linking->machine) {
        found.push_back({*member, &linking_of(*member), fs::path(tried.path).parent_path(), rpath,
                         by.is_certain && tried.is_certain && found.empty()});
        if (tried.is_certain) {
          break;
        }
      }
    }
    // A library may rely on the program to have loaded another one, or to say where it lies.
    const auto neighbour = _neighbours.find({process.program.member.tree.get(), name});
    if (found.empty() && !process.program.linking->is_program && neighbour != _neighbours.end() &&
        linking_of(neighbour->second).machine == process.program.linking->machine) {
      const Member& beside = neighbour->second;
      found.push_back({beside, &linking_of(beside), folder_of(beside, process.has_root)});
    }
    return found;
  }

  // Returns the path under which it is audited.
  std::string add_library(const Member& library) {
    const auto [known, is_new] = _paths.try_emplace(identity_of(library), library.path);
    if (is_new) {
      _inventory.members.push_back(library);
    }
    return known->second;
  }

  void add_unaudited(const Unaudited& file) {
    if (_unaudited_paths.insert(file.path).second) {
      _inventory.unaudited.push_back(file);
    }
  }

  void add_missing(const std::string& name, const Process& process) {
    const Member& program = process.program.member;
    std::string where = process.has_root ? "in " + program.tree->path : "on this machine";
    where += process.root.is_of_packages() ? "; name the library's package too" : "";
    add_unaudited(
        {process.has_root ? program.tree->path_of(place_of(name)) : name, place_of(name),
         fmt::format("{} needs this library, which was not found {}", program.name, where)});
  }

  void add_relative(const std::string& path, const Loaded& by) {
    add_unaudited({path, path,
                   fmt::format("{} loads this from whatever folder the program is started in; link "
                               "it with an absolute path or $ORIGIN",
                               by.member.name)});
  }

  static void note_marks(const std::string& path, const Loadable& linking, Closure& closure) {
    // The marks of a file that cannot be read are not known.
    for (std::size_t i = 0; linking.architecture && i < closure.unmarked.size(); ++i) {
      if ((linking.features & linking.architecture->features[i].bit) == 0) {
        closure.unmarked[i].paths.push_back(path);
      }
    }
  }

  Inventory& _inventory;
  std::vector<std::shared_ptr<const FileTree>> _packages;
  std::map<const FileTree*, LibraryRoot> _roots;
  std::map<std::tuple<const LibraryRoot*, const binary::Architecture*, std::string>, Loader>
      _loaders;
  // The next two are by a file's identity, which is the same under all of its names.
  std::map<std::string, Loadable> _linkings;
  std::map<std::string, std::string> _paths; // of the members
  std::set<std::string> _unaudited_paths;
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
