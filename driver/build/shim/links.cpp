#include "build/shim/links.hpp"

#include "base/support/environment.hpp"
#include "base/support/hash.hpp"
#include "base/support/mapped_file.hpp"
#include "base/support/trace_log.hpp"
#include "build/shim/object_files.hpp"
#include "build/shim/real_compiler.hpp"

#include <nlohmann/json.hpp>

namespace flagcost::shim {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LinkArgument, text, option, file, copy)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Link, linker, directory, arguments)

namespace {

// gcc and clang both look for the linker in these folders, right after those that -B names.
constexpr const char* search_variable = "COMPILER_PATH";
// Holds the -B options of the link, one on each line.
constexpr const char* prefixes_variable = "FLAGCOST_LINKER_PREFIXES";

fs::path links_in(const fs::path& folder) {
  return folder / "links";
}

std::string output_of(const fs::path& program, const Strings& arguments, const fs::path& folder) {
  const TemporaryFolder work(links_in(folder));
  if (run_compiler(program, arguments, work / "out") != 0) {
    fail("{} {} failed", program.string(), join(arguments, " "));
  }
  return read_file(work / "out");
}

fs::path real_program(const std::string& name) {
  const std::vector<fs::path> found = find_programs(name);
  return found.empty() ? throw Error("cannot find " + name + "; install it") : found.front();
}

// Asks the compiler for its linker of this name, once in a build. An answer without a folder is
// looked up in PATH.
fs::path real_linker(const fs::path& folder, const std::string& name) {
  Strings question = lines(environment_variable(prefixes_variable));
  question.push_back("-print-prog-name=" + name);
  const fs::path answer = links_in(folder) / sha256_of_fields(question);
  if (!fs::exists(answer)) {
    write_file(answer, output_of(load_configuration(folder).c.path, question, folder));
  }
  return real_program(std::string(trim(read_file(answer))));
}

// Returns the arguments with -l, -L, -Map and -o each joined to its value.
Strings with_values_joined(const Strings& words) {
  Strings joined;
  for (const std::string& word : words) {
    if (!joined.empty() && contains(Strings{"-l", "-L", "-Map", "--Map", "-o"}, joined.back())) {
      joined.back() += (joined.back() == "-o" ? " " : "") + word;
    } else {
      joined.push_back(word);
    }
  }
  return joined;
}

fs::path library_for(const std::string& name, const Strings& words, bool is_static) {
  Strings files{name.starts_with(':') ? name.substr(1) : "lib" + name + ".a"};
  if (!is_static && !name.starts_with(':')) {
    files.insert(files.begin(), "lib" + name + ".so");
  }
  for (const std::string& word : words) {
    for (const std::string& file : word.starts_with("-L") ? files : Strings()) {
      if (std::error_code absent; fs::exists(fs::path(word.substr(2)) / file, absent)) {
        return fs::path(word.substr(2)) / file;
      }
    }
  }
  return {};
}

// Finds the files that the arguments name. The system's own will still be there later.
std::vector<LinkArgument> arguments_of(const Strings& words) {
  std::vector<LinkArgument> arguments;
  bool is_static = false;
  for (const std::string& word : words) {
    is_static = contains(Strings{"-Bstatic", "-static", "-dn", "-non_shared"}, word) ||
                (is_static && !contains(Strings{"-Bdynamic", "-dy", "-call_shared"}, word));
    const bool is_library = word.starts_with("-l");
    const std::string option =
        word.starts_with('-') && !is_library ? word.substr(0, word.find('=') + 1) : "";
    const fs::path named = is_library ? library_for(word.substr(2), words, is_static)
                                      : fs::path(word.substr(option.size()));
    std::error_code absent;
    const fs::path file = fs::canonical(named, absent);
    const bool is_own = fs::is_regular_file(file, absent) &&
                        !file.native().starts_with("/usr/lib") &&
                        !file.native().starts_with("/lib");
    arguments.push_back(is_own ? LinkArgument{word, option, fs::absolute(named)}
                               : LinkArgument{word});
  }
  return arguments;
}

// Many programs may link one archive, so each version of a file is copied once. A thin archive
// only names its members, and becomes an ordinary one.
fs::path copy_of(const fs::path& file, const fs::path& folder) {
  const fs::path real = fs::canonical(file);
  fs::path copy = links_in(folder) / "inputs" /
                  sha256_of_fields({real, std::to_string(change_time(real)),
                                    std::to_string(fs::file_size(real))});
  if (fs::exists(copy)) {
    return copy;
  }
  const TemporaryFolder work(links_in(folder));
  if (read_file(file, 8) == "!<thin>\n") {
    Strings arguments{"qcs", work / "copy"};
    append(arguments, lines(output_of(real_program("ar"), {"t", file}, folder)));
    output_of(real_program("ar"), arguments, folder);
  } else {
    fs::copy_file(file, work / "copy");
  }
  fs::create_directories(copy.parent_path());
  fs::rename(work / "copy", copy);
  return copy;
}

enum class IntermediateCode : std::uint8_t { none, some, only };

IntermediateCode intermediate_code_in(const LinkArgument& argument) {
  if (argument.copy.empty()) {
    return IntermediateCode::none;
  }
  const MappedFile file(argument.copy);
  const auto objects = objects_in(file.content());
  const auto count = std::ranges::count_if(objects, is_intermediate);
  if (count == 0) {
    return IntermediateCode::none;
  }
  return count == std::ssize(objects) ? IntermediateCode::only : IntermediateCode::some;
}

// Returns the option that makes link-time optimisation leave its objects in the folder.
Strings keep_optimised_objects(const fs::path& linker, const Strings& words,
                               const fs::path& folder) {
  const bool has_gcc_plugin =
      std::ranges::any_of(words, [](auto& word) { return word.ends_with("lto-wrapper"); });
  if (!has_gcc_plugin) {
    return {"-plugin-opt=obj-path=" + (folder / "lto.o").string()};
  }
  setenv("TMPDIR", folder.c_str(), 1);
  // lld ignores gcc's plug-in, and takes the machine code that such objects may also have.
  return contains(fs::canonical(linker).filename().string(), "lld")
             ? Strings()
             : Strings{"-plugin-opt=-save-temps"};
}

// Takes out the plug-in, and puts the objects that it made in place of the first input that it
// read.
void put_in_optimised_objects(Link& link, const fs::path& optimised, const fs::path& folder) {
  std::vector<fs::path> objects = filtered(files_below(optimised), [](const fs::path& file) {
    return kind_of_file(file) == FileKind::object && !is_intermediate(MappedFile(file).content());
  });
  std::ranges::stable_sort(objects, {}, [](const fs::path& file) { return file.native().size(); });
  const bool is_optimised = !objects.empty();
  std::string previous;
  for (const LinkArgument& argument : std::exchange(link.arguments, {})) {
    const IntermediateCode code =
        is_optimised ? intermediate_code_in(argument) : IntermediateCode::none;
    if (code != IntermediateCode::none) {
      for (const fs::path& object : std::exchange(objects, {})) {
        link.arguments.push_back({object, "", object, copy_of(object, folder)});
      }
    }
    if (std::exchange(previous, argument.text) != "-plugin" &&
        !argument.text.starts_with("-plugin") && !argument.text.starts_with("--plugin") &&
        code != IntermediateCode::only) {
      link.arguments.push_back(argument);
    }
  }
}

// A program whose link is not kept can still be measured, so no fault here may fail the build.
void attempt(const std::function<void()>& work) {
  try {
    work();
  } catch (const std::runtime_error&) { // NOLINT(bugprone-empty-catch): the report will say so
  }
}

} // namespace

std::optional<Link> find_link(const fs::path& folder, const std::string& fingerprint) {
  const auto record = try_read_file(links_in(folder) / (fingerprint + ".cbor"));
  return record ? std::optional<Link>(nlohmann::json::from_cbor(*record).get<Link>())
                : std::nullopt;
}

bool is_linker_name(std::string_view name) {
  return name == "ld" || (name.starts_with("ld.") && !name.starts_with("ld.so"));
}

Strings intercept_linker(const fs::path& folder, const CommandLine& line,
                         const Compiler& compiler) {
  // For another target, the compiler would take the stand-in for that target's linker.
  const Argument* target = line.last(Purpose::target);
  if (line.action() != Action::link || line.is_partial_link() || !compiler.is_native ||
      (target && !target->value.starts_with("x86_64"))) {
    return {};
  }
  const Strings folders = distinct({linker_folder(folder), environment_variable(search_variable)});
  setenv(search_variable, join(folders, ":").c_str(), 1);
  // rustc names its own linker in this way.
  Strings prefixes;
  for (const Argument& argument : line.arguments()) {
    if (const std::string option = join(argument.words, "");
        option.starts_with("-B") && contains(option, "/")) {
      prefixes.push_back("-B" + fs::absolute(option.substr(2)).string());
    }
  }
  setenv(prefixes_variable, join(prefixes, "\n").c_str(), 1);
  return prefixes.empty() ? Strings() : Strings{"-B" + linker_folder(folder).string()};
}

int link_and_keep(const fs::path& folder, const std::string& name, const Strings& words) {
  remove_from_search_path(search_variable, linker_folder(folder));
  Strings joined = with_values_joined(expand_responses(words));
  fs::path output = "a.out";
  std::erase_if(joined, [&](const std::string& word) {
    output = word.starts_with("-o ") ? fs::path(word.substr(3)) : output;
    // A map may be written to a folder, which gets no copy.
    return word.starts_with("-o ") || word.starts_with("-Map") || word.starts_with("--Map");
  });
  Link link{real_linker(folder, name), fs::current_path()};
  const TemporaryFolder optimised(links_in(folder));
  const auto copy_files = [&] {
    link.arguments = arguments_of(joined);
    for (LinkArgument& argument : link.arguments) {
      argument.copy = argument.file.empty() ? "" : copy_of(argument.file, folder);
    }
  };
  Strings command = words;
  attempt([&] {
    copy_files();
    if (std::ranges::any_of(link.arguments, [](auto& one) {
          return intermediate_code_in(one) != IntermediateCode::none;
        })) {
      append(command, keep_optimised_objects(link.linker, joined, optimised.path()));
    }
  });
  const int status = run_compiler(link.linker, command);
  attempt([&] {
    if (status != 0 || kind_of_file(output) != FileKind::program) {
      return;
    }
    // The linker may have written files that the arguments name, such as a list of its inputs. A
    // later link is to write to their copies.
    copy_files();
    put_in_optimised_objects(link, optimised.path(), folder);
    std::string record;
    nlohmann::json::to_cbor(nlohmann::json(link), record);
    write_file(links_in(folder) / (fingerprint_of(MappedFile(output).content()) + ".cbor"), record);
  });
  return status;
}

} // namespace flagcost::shim
