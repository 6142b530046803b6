#include "study/explain/profile.hpp"

#include <numeric>

namespace flagcost::explain {
namespace {

// What is known about one sampled process.
struct SampledProcess {
  struct Mapping {
    const Event* event = nullptr;
    LoadedProgram* program = nullptr; // is null if the file is not part of the build
  };

  std::vector<Mapping> mappings;             // the latest comes last
  CodeAddresses recent;                      // one sample for each function, the latest first
  std::map<CodeAddress, CodeAddress> callee; // for each call, the function last seen to serve it

  const Mapping* mapping_at(std::uint64_t address) const {
    for (const Mapping& mapping : std::views::reverse(mappings)) {
      if (address - mapping.event->address < mapping.event->size) {
        return &mapping;
      }
    }
    return nullptr;
  }

  // Translates an address of the process, if it lies in a program of the build.
  std::optional<CodeAddress> instruction_at(std::uint64_t address) const {
    const Mapping* mapping = mapping_at(address);
    if (!mapping || !mapping->program) {
      return std::nullopt;
    }
    const auto own = mapping->program->code.address_of(address - mapping->event->address +
                                                       mapping->event->offset);
    return own ? std::optional(CodeAddress{mapping->program, *own}) : std::nullopt;
  }

  // Returns the call that has this word of the stack as its return address, or two nulls.
  std::pair<LoadedProgram*, const Branch*> call_returning_to(std::uint64_t word) const {
    if (const auto after = instruction_at(word)) {
      return {after->program, after->program->code.call_before(after->address)};
    }
    return {};
  }

  void remember(CodeAddress instruction) {
    constexpr std::size_t most_functions = 32;
    std::erase_if(recent,
                  [&](CodeAddress other) { return other.routine() == instruction.routine(); });
    recent.insert(recent.begin(), instruction);
    recent.resize(std::min(recent.size(), most_functions));
  }
};

// Returns the branches that `matches` accepts, in the function that contains this instruction.
CodeAddresses branches_near(CodeAddress instruction, const auto& matches) {
  CodeAddresses found;
  if (const Routine* routine = instruction.routine()) {
    for (const Branch& branch : std::views::filter(routine->branches, matches)) {
      found.push_back({instruction.program, branch.address});
    }
  }
  return found;
}

// Finds the branches that may have entered a thunk or a PLT stub. The return address is on top of
// the stack, or below the one that the thunk itself pushed. If the thunk was entered by a jump,
// that address belongs to the call of the jumping function.
CodeAddresses branches_into_thunk(const SampledProcess& process, CodeAddress thunk,
                                  const Event& sample) {
  const auto enters_thunk = [&](const Branch& branch) {
    return branch.target != 0 && thunk.program->code.routine_at(branch.target) == thunk.routine();
  };
  const auto jumps_from = [&](CodeAddress function, bool returns_too) {
    return branches_near(function, [&](const Branch& branch) {
      return function.program == thunk.program && branch.kind != Branch::Kind::indirect_call &&
             (returns_too || branch.kind != Branch::Kind::thunk_return) && enters_thunk(branch);
    });
  };
  for (const std::uint64_t word : std::span(sample.stack).first(2)) {
    const auto [program, call] = process.call_returning_to(word);
    if (!call) {
      continue;
    }
    if (program == thunk.program && enters_thunk(*call)) {
      return {{program, call->address}};
    }
    CodeAddresses jumps = call->kind == Branch::Kind::direct_call
                              ? jumps_from({program, call->target}, true)
                              : CodeAddresses();
    if (const auto callee = process.callee.find({program, call->address});
        jumps.empty() && callee != process.callee.end()) {
      jumps = jumps_from(callee->second, true);
    }
    if (!jumps.empty()) {
      return jumps;
    }
  }
  // Otherwise take a recently sampled function that jumps to this thunk. Returns are ignored, since
  // nearly every function has one.
  for (const CodeAddress& earlier : process.recent) {
    if (CodeAddresses jumps = jumps_from(earlier, false); !jumps.empty()) {
      return jumps;
    }
  }
  return {};
}

// If a sample is at the start of a function, this finds the indirect branches that may have led
// there. A sample is taken only when the instructions that waited for a branch have finished.
CodeAddresses branches_waited_for(SampledProcess& process, CodeAddress instruction,
                                  const Event& sample, BranchWait wait) {
  const auto& prologue = instruction.routine()->prologue;
  const auto place = std::ranges::find_if(
      prologue, [&](const auto& one) { return one.first == instruction.address; });
  if (place == prologue.end() || place->second >= sample.stack.size()) {
    return {};
  }
  const auto [program, call] = process.call_returning_to(sample.stack.at(place->second));
  if (!call) {
    return {};
  }
  const CodeAddress entry{instruction.program, instruction.routine()->address};
  process.callee[{program, call->address}] = entry;
  if (CodeAddress{program, call->target} == entry ||
      (wait == BranchWait::first_instruction && place != prologue.begin())) {
    return {};
  }
  if (call->kind != Branch::Kind::direct_call) {
    return {{program, call->address}};
  }
  // The call went to another function, which must have jumped here.
  return branches_near({program, call->target}, [](const Branch& branch) {
    return branch.kind == Branch::Kind::indirect_jump;
  });
}

// Whether the instruction belongs to a function of a system header, with nothing of the project in
// it.
bool is_from_other_source(CodeAddress instruction) {
  const auto& frames = instruction.location().frames;
  return !frames.empty() && std::ranges::all_of(frames, [&](const binary::SourceLine& frame) {
    return !is_within(frame.file, instruction.program->tree) &&
           (is_within(frame.file, "/usr") || contains(frame.file.native(), "/include/c++/"));
  });
}

// Finds the project's call from which a library or a header's function was reached, by the first
// word on the stack that returns to such a call. Older words may lie between, so a call must fit:
// it leaves the program if the sample has, unless its callee does that with a jump.
std::optional<CodeAddress> own_call_behind(const SampledProcess& process, const Event& sample,
                                           bool is_in_program) {
  std::vector<std::uint64_t> words(sample.stack.begin(), sample.stack.end());
  append(words, sample.pointers);
  for (const std::uint64_t word : words) {
    const auto [program, call] = process.call_returning_to(word);
    if (!call || is_from_other_source({program, call->address})) {
      is_in_program = is_in_program || call != nullptr;
      continue;
    }
    const CodeAddress callee{program, call->target};
    if (call->kind != Branch::Kind::direct_call ? !is_in_program : is_from_other_source(callee)) {
      return CodeAddress{program, call->address};
    }
    const CodeAddresses jumps = branches_near(callee, [&](const Branch& branch) {
      return call->kind == Branch::Kind::direct_call && branch.kind == Branch::Kind::plt_call &&
             branch.is_jump;
    });
    if (!is_in_program && jumps.size() == 1) {
      return jumps.front();
    }
  }
  return std::nullopt;
}

// Charges a sample of user code to instructions, and returns its entry of the ranking.
RankingKey charge(Profile& profile, SampledProcess& process, const Event& sample,
                  Charging charging) {
  const BranchWait wait = charging.wait;
  const std::optional<CodeAddress> instruction = process.instruction_at(sample.address);
  const bool is_foreign =
      !instruction || !instruction->routine() || is_from_other_source(*instruction);
  if (const auto call = charging.stacks == Stacks::deep && is_foreign
                            ? own_call_behind(process, sample, instruction.has_value())
                            : std::nullopt) {
    profile.charged[{*call}] += sample.seconds;
    return {CodeKind::function, call->routine()->name};
  }
  if (!instruction || !instruction->routine()) {
    const auto* mapping = process.mapping_at(sample.address);
    const std::string file = mapping ? fs::path(mapping->event->file).filename() : "unknown code";
    return {CodeKind::library, file.starts_with('[') ? file : "[" + file + "]"};
  }
  CodeAddresses causes;
  if (instruction->routine()->is_thunk || instruction->routine()->is_plt) {
    causes = branches_into_thunk(process, *instruction, sample);
    if (causes.empty()) {
      return {CodeKind::remainder, "[thunks and stubs whose user is unknown]"};
    }
  } else {
    process.remember(*instruction);
    profile.sampled[*instruction] += sample.seconds;
    const Routine& routine = *instruction->routine();
    if (const auto landing = routine.landings.find(instruction->address);
        landing != routine.landings.end() &&
        (landing->second == 0 || wait == BranchWait::first_few_instructions)) {
      profile.at_jump_targets[routine.name] += sample.seconds;
    }
    causes = branches_waited_for(process, *instruction, sample, wait);
    if (causes.empty()) {
      causes = {*instruction};
    }
  }
  profile.charged[causes] += sample.seconds;
  return {CodeKind::function, causes.front().routine()->name};
}

double time_leading_to(CodeAddress jump, const std::map<CodeAddress, double>& sampled) {
  return std::accumulate(sampled.lower_bound({jump.program, jump.branch()->block_start}),
                         sampled.upper_bound(jump), 0.0,
                         [](double sum, const auto& one) { return sum + one.second; });
}

} // namespace

void add_to_run(Profile& profile, const Recording& recording, ComparedBuild& build,
                Charging charging) {
  std::map<RankingKey, double>& run = profile.runs.back();
  // The kernel gets all the time that no sample of user code accounts for.
  double& kernel = run[{CodeKind::kernel, "[kernel]"}] += recording.seconds;
  std::map<std::uint32_t, SampledProcess> processes;
  for (const Event& event : recording.events) {
    SampledProcess& process = processes[event.process];
    if (event.kind == Event::Kind::mapping) {
      process.mappings.push_back(
          {&event, find_by(build.programs, fs::path(event.file), &LoadedProgram::path)});
    } else if (event.kind == Event::Kind::fork) {
      process = processes[event.parent]; // for a new thread, the two are the same
    } else if (event.kind == Event::Kind::exec) {
      process = {};
    } else if (event.kind == Event::Kind::sample && event.seconds > 0) {
      run[charge(profile, process, event, charging)] += event.seconds;
      kernel -= event.seconds;
      const auto* mapping = process.mapping_at(event.address);
      profile.by_file[mapping ? mapping->event->file : ""] += event.seconds;
    }
  }
}

std::map<std::string, FunctionTimes> times_by_function(const Profile& profile) {
  std::map<std::string, FunctionTimes> all;
  for (const auto& [causes, sum] : profile.charged) {
    FunctionTimes& times = all[causes.front().routine()->name];
    const double seconds = sum / static_cast<double>(profile.runs.size());
    const auto weights = transformed(causes, [&](CodeAddress cause) {
      return causes.size() == 1 ? 1 : time_leading_to(cause, profile.sampled);
    });
    const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
    times.unplaced += total == 0 ? seconds : 0;
    for (std::size_t i = 0; total > 0 && i < causes.size(); ++i) {
      times.instructions[causes[i]] += seconds * weights[i] / total;
    }
  }
  for (const auto& [function, sum] : profile.at_jump_targets) {
    all[function].at_jump_targets = sum / static_cast<double>(profile.runs.size());
  }
  return all;
}

} // namespace flagcost::explain
