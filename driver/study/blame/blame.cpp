#include "study/blame/blame.hpp"

#include "measure/breakage/checks.hpp"
#include "study/blame/repeats.hpp"
#include "study/blame/search.hpp"

namespace flagcost::blame {
namespace {

class Inquiry {
public:
  Inquiry(Trials& trials, const Trial& failing, const study::VariantParts& parts,
          TestRecord& record)
      : _trials(trials), _failing(failing), _parts(parts), _record(record) {}

  // A failure may hide others, which show only once its parts are gone.
  void run(Verdicts& first, const Audit& has_flags) {
    Strings dropped;
    for (Failures failures = steady_failures(_failing, first); !failures.empty();) {
      _pending = keys_of(failures);
      for (const auto& [key, cause] : failures) {
        add(key, blame(key, cause, without(_parts.names(), dropped)));
      }
      const bool is_hopeless = std::ranges::any_of(_causes, &Strings::empty);
      const Strings before = std::exchange(
          dropped, is_hopeless ? _parts.names() : fewest_to_drop(_parts.names(), _causes));
      if (dropped == before || dropped == _parts.names()) {
        return;
      }
      const Trial rest = _trials.build(_parts.without(dropped), _failing);
      Verdicts verdicts = _trials.run_all(rest);
      failures = steady_failures(rest, verdicts);
      if (failures.empty() && verdicts.is_complete() && has_flags(rest)) {
        _record.passes_as = rest.variant.name;
      }
    }
  }

private:
  void add(const std::string& key, Breakage found) {
    found.test = _trials.name_of(key);
    if (std::ranges::none_of(_record.failures, [&](auto& one) {
          return one.test == found.test && one.parts == found.parts;
        })) {
      _record.failures.push_back(found);
    }
    if (std::ranges::count(_causes, found.parts) == 0) {
      _causes.push_back(found.parts);
    }
  }

  // A test that fails only sometimes may have hidden others. All are then run again, and `verdicts`
  // becomes those of the last run.
  Failures steady_failures(const Trial& trial, Verdicts& verdicts) {
    constexpr int most_repeats = 4;
    Failures failures = _repeats.steady_among(verdicts.failed, trial);
    for (int repeat = 0; repeat < most_repeats && failures.empty() && !verdicts.is_complete();
         ++repeat) {
      verdicts = _trials.run_all(trial);
      failures = _repeats.steady_among(verdicts.failed, trial);
    }
    return failures;
  }

  // Each build runs all the failed tests that wait, and runs them once.
  const Cause* failure_under(const Variant& variant, const std::string& key) {
    const Trial trial = _trials.build(variant, _failing);
    auto& [asked, verdicts] = _verdicts[{trial.build.tree, variant.settings}];
    if (!contains(asked, key)) {
      asked = _pending;
      verdicts = _trials.run_some(trial, _pending);
      std::erase_if(verdicts.failed,
                    [&](const auto& one) { return _repeats.was_chance(one.first, trial); });
    }
    return verdicts.cause_of(key);
  }

  // If the test fails, `cause` becomes what stopped it in this build.
  bool fails_with(const Strings& parts, const std::string& key, Cause& cause) {
    const Cause* const found = failure_under(_parts.with(parts), key);
    cause = found ? *found : cause;
    return found != nullptr;
  }

  // The same in a build with the flags for exact lines. Those change the code, so a failure counts
  // only if it is of the same check, and a pass proves nothing.
  bool is_located_with(const Strings& parts, const std::string& key, Cause& cause) {
    if (cause.check == Check::none) {
      return fails_with(parts, key, cause);
    }
    const Cause* const found = failure_under(
        with_exact_lines(_parts.with(parts), cause, *_failing.request.toolchain), key);
    if (!found || found->check != cause.check) {
      return false;
    }
    cause = breakage::with_exact_place(cause, *found);
    return true;
  }

  // A variant may lack flags of its baseline, and fail for that.
  bool fails_without_parts(const std::string& key, Cause& cause) {
    const Variant& baseline = _trials.baseline().variant;
    if (_parts.names().size() < 2 ||
        (_parts.with({}).flags == baseline.flags && _failing.request.libraries.empty())) {
      return false;
    }
    return fails_with({}, key, cause);
  }

  Breakage blame(const std::string& key, Cause cause, const Strings& parts) {
    if (fails_without_parts(key, cause)) {
      return {.cause = cause};
    }
    // A cause that is known already needs no further build.
    constexpr std::size_t most_suspects = 3;
    Strings likely =
        filtered(suspected_parts(cause, _parts), [&](auto& part) { return contains(parts, part); });
    likely.resize(std::min(likely.size(), most_suspects));
    for (const Strings& known : _causes) {
      append_new(likely, known.size() == 1 && contains(parts, known.front()) ? known : Strings());
    }
    for (const std::string& part : likely) {
      if (is_located_with({part}, key, cause)) {
        return {.parts = {part}, .cause = cause};
      }
    }
    for (const Strings& known : _causes) {
      append_new(likely, without(known, without(known, parts)));
    }
    append_new(likely, parts);
    const Strings found = parts_that_fail(
        likely, [&](const Strings& some) { return fails_with(some, key, cause); },
        [&](const Strings& some) { return is_located_with(some, key, cause); });
    is_located_with(found, key, cause);
    return {.parts = without(parts, without(parts, found)), .cause = cause};
  }

  Trials& _trials;
  const Trial& _failing;
  const study::VariantParts& _parts;
  TestRecord& _record;
  Repeats _repeats{_trials, _record.unsteady};
  std::vector<Strings> _causes;
  Strings _pending; // the keys of the failures that are being blamed
  // By tree and settings: the keys that a build was asked about, and its answers.
  std::map<std::pair<fs::path, Strings>, std::pair<Strings, Verdicts>> _verdicts;
};

} // namespace

void blame_failures(Trials& trials, const Trial& failing, const study::VariantParts& parts,
                    Verdicts& first, const Audit& has_flags, TestRecord& record) {
  const unsigned builds_before = trials.count_builds();
  Inquiry(trials, failing, parts, record).run(first, has_flags);
  record.extra_builds = trials.count_builds() - builds_before;
}

Strings suspected_parts(const Cause& cause, const study::VariantParts& parts, Certainty least) {
  Strings suspects;
  for (const breakage::Suspect& suspect : breakage::suspects_for(cause)) {
    append_new(suspects, filtered(parts.names(), [&](const std::string& part) {
                 return (suspect.is_certain || least == Certainty::any) &&
                        contains(join(parts.options_of(part), " "), suspect.flag);
               }));
  }
  return suspects;
}

Variant with_exact_lines(Variant variant, const Cause& cause, const build::Toolchain& toolchain) {
  append(variant.flags.compile,
         breakage::flags_for_exact_lines(cause, toolchain.identity().dialect));
  return variant;
}

} // namespace flagcost::blame
