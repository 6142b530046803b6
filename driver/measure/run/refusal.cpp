#include "measure/run/refusal.hpp"

#include "base/support/hash.hpp"
#include "base/support/held_folder.hpp"
#include "base/support/shell_words.hpp"

namespace flagcost::run {
namespace {

// It lies beside the build's tree, and holds a path, when that last changed, and the reason.
fs::path refusal_file(const Context& context) {
  const RunSteps& run = context.workload->run;
  return context.tree.parent_path() /
         ("refusal-" + sha256_of_fields({context.workload->name, run.script, run.server.start,
                                         run.recipe_folder}));
}

std::string set_up_option(const Strings& words) {
  return fmt::format("--setup {} (in a recipe, the key 'setup')", quote_word(quote_words(words)));
}

std::string describe_leftovers(const std::vector<fs::path>& files) {
  constexpr std::size_t most_named = 4;
  Strings removal{"rm", "-rf"};
  for (const fs::path& file : std::views::take(files, most_named)) {
    removal.push_back(file);
  }
  return fmt::format(
      "the command depends on and changes {}, which one run leaves and the next one "
      "finds; if that holds nothing of yours, add {}, or else have the run work on a "
      "copy in $SCRATCH",
      name_first(files), set_up_option(removal));
}

// Returns the SQLite database whose log or journal the file is, if it is one.
std::optional<fs::path> database_behind(const fs::path& file) {
  const fs::path database = file.native().substr(0, file.native().rfind('-'));
  const bool is_database = try_read_file(database, 15) == "SQLite format 3";
  return database != file && is_database ? std::optional(database) : std::nullopt;
}

} // namespace

void refuse_if_runs_differ(const Context& context, Attempt& attempt, const std::string& kept) {
  const Traces& traces = attempt.used.traces;
  std::string reason;
  fs::path witness;
  if (!traces.used_up.empty()) {
    reason = fmt::format("the run uses up {}, so the next one would have other work to do; put it "
                         "back before each run, as with {}",
                         name_first(traces.used_up),
                         set_up_option({"cp", "-a", "COPY", traces.used_up.front()}));
    witness = traces.used_up.front().parent_path();
  } else if (!traces.changed.empty()) {
    reason = fmt::format("each run depends on and changes {}, so no two would start alike; make it "
                         "anew before each run, as with {}",
                         name_first(traces.changed),
                         set_up_option({"cp", "COPY", traces.changed.front()}));
    witness = traces.changed.front();
  } else if (!traces.leftovers.empty()) {
    reason = describe_leftovers(traces.leftovers);
    witness = traces.leftovers.front();
  } else if (!traces.listed.empty()) {
    witness = traces.listed.front();
    reason = fmt::format("the command lists {}, in which each run leaves a file such as {}, so the "
                         "next one may do other work; have it write to $SCRATCH, or remove all "
                         "such files with --setup",
                         witness.parent_path().string(), witness.filename().string());
  } else {
    return;
  }
  // Removing or replacing such a file could damage the database.
  if (const auto database = database_behind(witness)) {
    reason =
        fmt::format("each run depends on and changes {}, which belongs to a database; have it "
                    "work on a copy, as with {}",
                    witness.string(), set_up_option({"sqlite3", *database, ".backup copy.db"}));
  }
  // If a run failed after it found a leftover, that is the likely cause and replaces the failure. A
  // run that used up or changed a file may have failed for another reason, so both are told.
  const bool has_own_failure =
      attempt.failure && (!traces.used_up.empty() || !traces.changed.empty());
  attempt.failure =
      has_own_failure
          ? Failure{attempt.failure->status,
                    fmt::format("{}; also, {}{}", attempt.failure->reason, reason, kept)}
          : Failure{Status::run_failed, reason + kept};
  attempt.is_refused = true;
  write_file(refusal_file(context),
             join({witness, std::to_string(change_time(witness)), reason + kept}, {"\0", 1}));
}

std::optional<std::string> standing_refusal(const Context& context) {
  const Strings fields = split(try_read_file(refusal_file(context)).value_or(""), '\0');
  if (fields.size() != 3 || fields[1] != std::to_string(change_time(fields[0]))) {
    return std::nullopt;
  }
  return fmt::format("{}. An earlier study found that, and {} has not changed since; to measure "
                     "with the files as they are now, touch it",
                     fields[2], fields[0]);
}

void explain_missing_files(const Context& context, const FileUses& uses, Attempt& attempt) {
  if (uses.contains(held_folder::path)) {
    attempt.failure = {
        Status::run_failed,
        fmt::format("the run looks for a file through __FILE__, which leads to the build by way of "
                    "file descriptor {}, but has closed that; keep it open (in Python, with "
                    "close_fds=False), or have the build pass -fmacro-prefix-map=$BUILD=$BUILD",
                    held_folder::descriptor)};
    return;
  }
  // Runs of a package start in the user's folder, but its tests and benchmarks expect its source.
  const Workload& workload = *context.workload;
  if (!attempt.failure || workload.run.folder.empty() || workload.build.copy_to.empty()) {
    return;
  }
  for (const auto& [path, use] : uses) {
    const fs::path name = path.lexically_relative(workload.run.folder);
    if (std::error_code absent; !use.existed() && is_within(path, workload.run.folder) &&
                                fs::exists(context.tree / workload.build.copy_to / name, absent)) {
      attempt.failure->reason +=
          fmt::format(R"(; it looked for {}, so start it with: cd "$BUILD/{}" &&)", name.string(),
                      workload.build.copy_to.string());
      return;
    }
  }
}

} // namespace flagcost::run
