#include "base/recipe/toml_table.hpp"
#include "base/support/pattern.hpp"

namespace flagcost::recipe {
namespace {

FlagException read_exception(const TomlTable& table) {
  table.allow_only({"flags", "option", "reason", "offered_in"});
  table.require("flags", "'^-flto'");
  FlagException exception{table.text("flags"), table.text("option"), table.text("reason"),
                          table.text("offered_in")};
  table.located("flags", [&] { return Pattern(exception.pattern); });
  if (exception.option.empty() == exception.reason.empty()) {
    table.refuse("flags", "give either the 'option' that takes the place of these flags, or the "
                          "'reason' why the library goes without them");
  }
  return exception;
}

bool is_offered(const FlagException& exception, const fs::path& source) {
  return exception.offered_in.empty() ||
         contains(try_read_file(source / exception.offered_in).value_or(""),
                  exception.option.substr(0, exception.option.find('=')));
}

} // namespace

Library read_library(const std::string& name, const TomlTable& table) {
  table.allow_only({"description", "installed", "source", "packages", "build", "build_unwatched",
                    "compiler_calls", "exceptions"});
  table.require("build", R"('make install DESTDIR="$BUILD/root"')");
  if (name == all_libraries) {
    table.refuse("build", "--rebuild {} means every library; give this one another name", name);
  }
  Library library;
  library.installed = table.texts("installed");
  library.compiler_calls = table.count("compiler_calls", 0);
  library.exceptions = transformed(table.tables("exceptions"), read_exception);
  Workload& workload = library.workload;
  workload.name = name;
  workload.description = table.text("description");
  workload.run.recipe_folder = table.file().parent_path();
  if (library.installed.empty() || table.has("source")) {
    workload.source = read_source(table);
  }
  workload.build.script = table.text("build");
  workload.build.unwatched = table.text("build_unwatched");
  workload.build.packages = table.texts("packages");
  workload.build.copy_to = "source";
  workload.build.installed_in = "root";
  return library;
}

Library debian_library(const std::string& package, const fs::path& folder) {
  Library library;
  library.workload = debian_workload(package, folder);
  library.workload.build.test.clear();
  // No program here loads the 32-bit libraries or those of the installer.
  library.workload.parameters = {{"FLAGCOST_PROFILES", {"nobiarch noudeb"}}};
  return library;
}

LibraryVariant library_under(const Library& library, const fs::path& source, const Flags& flags,
                             const Implications& implications) {
  // Variants that differ only for C share one build of Rust's library.
  LibraryVariant result{library.workload,
                        library.workload.name == rust_library ? Flags{.rust = flags.rust} : flags};
  Strings options;
  const auto is_exception = [&](const std::string& flag) {
    const auto found = std::ranges::find_if(library.exceptions, [&](const FlagException& one) {
      return Pattern(one.pattern).find(flag, 0).has_value() && is_offered(one, source);
    });
    if (found == library.exceptions.end()) {
      return false;
    }
    const std::string& name = library.workload.name;
    if (found->option.empty()) {
      append_new(result.excused, implied_by({flag}, implications));
      append_new(result.notes, {fmt::format("{} goes without {}: {}", name, flag, found->reason)});
    } else {
      options.push_back(found->option);
      append_new(result.notes, {fmt::format("{} takes {} as {}", name, flag, found->option)});
    }
    return true;
  };
  std::erase_if(result.flags.compile, is_exception);
  std::erase_if(result.flags.link, is_exception);
  result.workload.parameters.push_back({"OPTIONS", {join(options, " ")}});
  return result;
}

} // namespace flagcost::recipe
