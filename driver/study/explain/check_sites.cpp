#include "study/explain/check_sites.hpp"

#include "audit/binary/body.hpp"
#include "measure/breakage/fault.hpp"
#include "study/explain/annotate.hpp"

namespace flagcost::explain {
namespace {

using Guard = binary::CodeMap::Guard;
using ItemKind = SourceItem::Kind;

struct OwnLine {
  std::string file;
  unsigned line = 0;

  auto operator<=>(const OwnLine&) const = default;
};

// A line has one site of each kind, but one for each variable that it zeroes.
struct SiteKey {
  OwnLine line;
  ConstructKind kind = ConstructKind::code;
  std::string variable;

  auto operator<=>(const SiteKey&) const = default;
};

// An innermost loop, or the rest of a function.
struct Scope {
  std::map<OwnLine, double> added; // seconds, by the innermost line of the project
  std::array<double, 2> all{};     // seconds in the baseline and in the variant
  std::array<double, 2> packed{};  // those of them that are arithmetic on vectors
  std::map<SiteKey, CheckSite> sites;
};

bool is_of_frame(ConstructKind kind) {
  return kind == ConstructKind::canary || kind == ConstructKind::stack_probe;
}

bool is_guard(ConstructKind kind) {
  return kind == ConstructKind::assertion || kind == ConstructKind::ubsan;
}

class SiteFinder {
public:
  SiteFinder(const CheckFlags& flags, const SourceIndex& index) : _flags(flags), _index(index) {}

  std::vector<CheckSite> find(const FunctionTimes& before, const FunctionTimes& after) {
    add_times(before, 0);
    add_times(after, 1);
    std::map<const Routine*, LoadedProgram*> routines;
    for (const CodeAddress& instruction : std::views::keys(after.instructions)) {
      routines[instruction.routine()] = instruction.program;
      add_zeroing(cause_of_sample_at(instruction));
    }
    for (const auto& [routine, program] : routines) {
      add_guards_and_calls(*routine, program);
      add_frame({program, routine->address});
    }
    std::map<SiteKey, CheckSite> all;
    for (auto& [loop, scope] : _scopes) {
      share_out(scope, loop);
      for (const auto& [key, site] : scope.sites) {
        const auto [entry, is_new] = all.try_emplace(key, site);
        entry->second.added_seconds += is_new ? 0 : site.added_seconds;
        entry->second.details.unvectorised_loop =
            std::max(entry->second.details.unvectorised_loop, site.details.unvectorised_loop);
      }
    }
    std::vector<CheckSite> sites = transformed(std::views::values(all), std::identity());
    if (sites.empty()) {
      append(sites, site_without_check(after));
    }
    return sites;
  }

private:
  // Returns the lines of the project that an instruction comes from, the innermost first.
  static std::vector<OwnLine> own_lines_of(CodeAddress instruction) {
    std::vector<OwnLine> own;
    for (const binary::SourceLine& frame : frames_with_line(instruction)) {
      if (is_within(frame.file, instruction.program->tree) && frame.line > 0) {
        own.push_back({name_in_tree(frame.file, instruction.program->tree), frame.line});
      }
    }
    return own;
  }

  const SourceItem* innermost(ItemKind kind, const OwnLine& at, unsigned column = 0) const {
    const SourceItem* found = nullptr;
    for (const SourceItem& item : _index.items_in(at.file)) { // inner ones come later
      found = item.kind == kind && item.range.has_place(at.line, column) ? &item : found;
    }
    return found;
  }

  // A function's body may lie in a file that it includes, and then only its name leads to it.
  const SourceItem* function_of(CodeAddress instruction, const OwnLine& line,
                                unsigned column) const {
    const SourceItem* found = innermost(ItemKind::function, line, column);
    found = found ? found : innermost(ItemKind::function, line);
    for (const SourceItem& item :
         _index.items_in(name_in_tree(instruction.location().unit, instruction.program->tree))) {
      if (!found && item.kind == ItemKind::function &&
          item.name == breakage::short_function_name(instruction.routine()->name)) {
        found = &item;
      }
    }
    return found;
  }

  // After link-time optimisation the unit has no file, but a frame may name a compiled one.
  std::string unit_of(CodeAddress instruction) const {
    fs::path unit = instruction.location().unit;
    for (const binary::SourceLine& frame : frames_with_line(instruction)) {
      unit = !_index.is_compiled(unit) && _index.is_compiled(frame.file) ? frame.file : unit;
    }
    return name_in_tree(unit, instruction.program->tree);
  }

  Scope& scope_of(const std::vector<OwnLine>& lines) {
    for (const OwnLine& line : lines) {
      if (const SourceItem* loop = innermost(ItemKind::loop, line)) {
        return _scopes[loop];
      }
    }
    return _scopes[nullptr];
  }

  void add_times(const FunctionTimes& times, std::size_t side) {
    for (const auto& [instruction, seconds] : times.instructions) {
      const std::vector<OwnLine> lines =
          own_lines_of(side == 0 ? instruction : cause_of_sample_at(instruction));
      Scope& scope = scope_of(lines);
      scope.added[lines.empty() ? OwnLine() : lines.front()] += side == 0 ? -seconds : seconds;
      scope.all.at(side) += seconds;
      // Vector code has many loads and stores, so this looks at the neighbourhood of the sample.
      constexpr binary::Address reach = 32;
      const auto& packed = instruction.routine()->packed_arithmetic;
      const auto near = std::ranges::lower_bound(packed, instruction.address - reach);
      scope.packed.at(side) +=
          near != packed.end() && *near < instruction.address + reach ? seconds : 0;
    }
  }

  // Returns null if the instruction has no line of the project.
  CheckSite* add_site(CodeAddress instruction, ConstructKind kind, const std::string& flag,
                      const std::string& detail, const std::string& variable = "") {
    const std::vector<OwnLine> lines = own_lines_of(instruction);
    if (lines.empty() || flag.empty()) {
      return nullptr;
    }
    const OwnLine& own = lines.front();
    const auto& frames = frames_with_line(instruction);
    const auto frame = std::ranges::find_if(
        frames, [&](auto& one) { return is_within(one.file, instruction.program->tree); });
    CheckSite& site =
        scope_of(lines)
            .sites
            .try_emplace({own, kind, variable},
                         CheckSite{.construct = {own.file, own.line, frame->column, kind, detail},
                                   .function = function_of(instruction, own, frame->column),
                                   .unit = unit_of(instruction)})
            .first->second;
    Strings flags = distinct(split(site.details.flag, ' '));
    append_new(flags, split(flag, ' '));
    site.details.flag = join(flags, " ");
    return &site;
  }

  static void set_variable(CheckSite& site, const SourceItem& variable) {
    site.variable = &variable;
    site.details.variable = variable.name;
    site.details.bytes = variable.bytes;
  }

  // An array whose length varies counts as the largest.
  static std::uint64_t size_of(const SourceItem* variable) { return variable->bytes - 1; }

  static std::string with_size(const SourceItem& variable) {
    return fmt::format("{}, {}", variable.name,
                       variable.bytes == 0 ? "of variable length"
                                           : counted(variable.bytes, "byte"));
  }

  // Returns the variables that the instruction may zero. One that fits a register is zeroed for
  // nothing, and time on its line is that of other code. clang also zeroes an object before its
  // initialiser runs, and the memory of an alloca.
  std::vector<const SourceItem*> variables_zeroed_at(CodeAddress instruction) const {
    const std::vector<OwnLine> lines = own_lines_of(instruction);
    std::vector<const SourceItem*> variables;
    for (const SourceItem& item :
         _index.items_in(lines.empty() || _zeroing_flag.empty() ? "" : lines.front().file)) {
      if ((item.has_no_value || (item.has_array && _flags.is_clang())) &&
          (item.has_array || size_of(&item) >= sizeof(void*)) &&
          item.place.first == lines.front().line) {
        variables.push_back(&item);
      }
    }
    return variables;
  }

  // The time of a long instruction such as `rep stos` often shows on the next one.
  CodeAddress cause_of_sample_at(CodeAddress instruction) const {
    const CodeAddress before{instruction.program, instruction.address - 1};
    return before.routine() == instruction.routine() && !variables_zeroed_at(before).empty()
               ? before
               : instruction;
  }

  void add_zeroing(CodeAddress instruction) {
    // Each instance of a template has its own size, and the largest stands for them.
    for (const SourceItem* variable : variables_zeroed_at(instruction)) {
      CheckSite* const site =
          add_site(instruction, ConstructKind::zero_init, _zeroing_flag, "", variable->name);
      if (site && (!site->variable || size_of(variable) > size_of(site->variable))) {
        set_variable(*site, *variable);
        site->construct.column = variable->place.second;
        site->construct.detail = with_size(*variable);
      }
    }
  }

  // Only clang's trap tells its check for certain.
  std::string sanitizers_of(const Guard& guard) const {
    using binary::Check;
    const Strings all = _flags.sanitizers();
    const auto is = [&](Check check) { return guard.number == static_cast<int>(check); };
    const Strings fitting = filtered(all, [&](const std::string& flag) {
      if (is(Check::out_of_bounds) || is(Check::type_mismatch)) {
        return contains(flag, is(Check::out_of_bounds) ? "bounds" : "object-size");
      }
      return contains(flag, "overflow") == (guard.tests_overflow || guard.number.has_value());
    });
    return join(fitting.empty() ? all : fitting, " ");
  }

  // Returns the flag of the C++ library whose assertion this is, if it is one.
  std::string assertion_flag_of(const Guard& guard, CodeAddress jump) const {
    const auto& frames = frames_with_line(jump);
    if (contains(guard.handler, "assert")) {
      return _flags.with("_GLIBCXX_ASSERTIONS");
    }
    const bool is_in_libcxx =
        !guard.number && !frames.empty() && contains(frames.front().file.native(), "/c++/v1/");
    return is_in_libcxx || contains(guard.handler, "libcpp") ? _flags.with("_LIBCPP_HARDENING")
                                                             : "";
  }

  static std::string header_function_at(CodeAddress instruction) {
    std::string function;
    for (const binary::SourceLine& frame : frames_with_line(instruction)) {
      if (is_within(frame.file, instruction.program->tree)) {
        break;
      }
      function = frame.function;
    }
    return function.empty() ? "" : "in " + breakage::short_function_name(function);
  }

  void add_guards_and_calls(const Routine& routine, LoadedProgram* program) {
    for (const Guard& guard : routine.guards) {
      const CodeAddress jump{program, guard.address};
      if (const std::string flag = assertion_flag_of(guard, jump); !flag.empty()) {
        add_site(jump, ConstructKind::assertion, flag, header_function_at(jump));
      } else if (!contains(guard.handler, "assert")) {
        const std::string in_header = header_function_at(jump);
        if (CheckSite* const site =
                add_site(jump, ConstructKind::ubsan, sanitizers_of(guard), in_header)) {
          site->has_own_check |= in_header.empty();
        }
      }
    }
    for (const Branch& call : routine.branches) {
      const CodeAddress at{program, call.address};
      if (call.name.starts_with("__") && call.name.ends_with("_chk")) {
        add_site(at, ConstructKind::fortify, _flags.with("_FORTIFY_SOURCE="),
                 replace_all(call.name.substr(2, call.name.size() - 6), "fdelt", "FD_SET"));
      }
      // A function of a header that was not inlined has its time charged to this call.
      const Routine* const callee =
          call.kind == Branch::Kind::direct_call ? program->code.routine_at(call.target) : nullptr;
      for (const Guard& guard : callee&& own_lines_of({program, call.target}).empty()
                                    ? callee->guards
                                    : std::vector<Guard>()) {
        add_site(at, ConstructKind::assertion, assertion_flag_of(guard, {program, guard.address}),
                 "in " + breakage::short_function_name(callee->name));
      }
    }
  }

  // The variables of the functions that were inlined lie in the same frame, even if those never
  // ran. One that needs a place in the frame has more than a few bytes of code.
  std::vector<const SourceItem*> variables_in(CodeAddress start) const {
    constexpr binary::Address stride = 4;
    std::set<const SourceItem*> functions;
    for (CodeAddress at = start; at.routine() == start.routine(); at.address += stride) {
      for (const OwnLine& line : own_lines_of(at)) {
        functions.insert(innermost(ItemKind::function, line));
      }
    }
    functions.erase(nullptr);
    std::vector<const SourceItem*> variables;
    for (const SourceItem* function : functions) {
      for (const SourceItem& item : _index.items_in(function->file)) {
        if (item.kind == ItemKind::variable && function->range.has_line(item.place.first)) {
          variables.push_back(&item);
        }
      }
    }
    std::ranges::sort(variables, std::greater(), [](const SourceItem* one) {
      return std::tuple(one->has_array, one->is_pointed_to, size_of(one), one->name);
    });
    return variables;
  }

  // Probes cost by the page and a canary by the call, so a function with both gets the probes'
  // site.
  void add_frame(CodeAddress start) {
    constexpr std::uint64_t page = 4096;
    const std::vector<OwnLine> lines = own_lines_of(start);
    const SourceItem* const function =
        lines.empty() ? nullptr : innermost(ItemKind::function, lines.back());
    if (!function || (_flags.with("-fstack-clash") + _flags.with("-fstack-protector")).empty()) {
      return;
    }
    const auto variables = variables_in(start);
    const bool has_probes = start.routine()->probes_stack && !_flags.with("-fstack-clash").empty();
    const SourceItem* const first =
        !variables.empty() && (has_probes ? size_of(variables[0]) >= page
                                          : variables[0]->has_array || variables[0]->is_pointed_to)
            ? variables[0]
            : nullptr;
    const std::string flag = _flags.with(has_probes ? "-fstack-clash" : "-fstack-protector");
    if (flag.empty() ||
        (!has_probes && !find_by(start.routine()->branches, "__stack_chk_fail", &Branch::name))) {
      return;
    }
    const ConstructKind kind = has_probes ? ConstructKind::stack_probe : ConstructKind::canary;
    CheckSite& site = _scopes[nullptr].sites[{{function->file, function->place.first}, kind}] = {
        .construct = {function->file, function->place.first, function->place.second, kind,
                      first ? "for " + with_size(*first) : ""},
        .details = {.flag = flag},
        .function = function};
    if (first) {
      set_variable(site, *first);
    }
  }

  // An optimiser may remove all of UBSan's checks from a function, and still make worse code of it.
  // If the function is much slower, its busiest line gets all of that.
  std::vector<CheckSite> site_without_check(const FunctionTimes& after) {
    constexpr double much_slower = 1.3;
    std::array<double, 2> seconds{};
    for (const Scope& scope : std::views::values(_scopes)) {
      seconds = {seconds[0] + scope.all[0], seconds[1] + scope.all[1]};
    }
    if (seconds[0] == 0 || seconds[1] < much_slower * seconds[0] || _flags.slows_all_code()) {
      return {};
    }
    const auto busiest =
        std::ranges::max_element(after.instructions, {}, [](auto& one) { return one.second; });
    CheckSite* const site =
        add_site(busiest->first, ConstructKind::ubsan, join(_flags.sanitizers(), " "),
                 "without a check left, but with slower code");
    if (!site) {
      return {};
    }
    site->added_seconds = seconds[1] - seconds[0];
    site->has_no_check = true;
    return {*site};
  }

  // Gives each site the time that its own line has gained, and returns the sum.
  static double weigh_sites(Scope& scope) {
    // A site of the frame has the lines that no other site has.
    std::map<OwnLine, double> sharers;
    std::map<OwnLine, double> zeroed_bytes;
    const auto bytes_of = [](const CheckSite& site) {
      constexpr double guess_for_variable_length = 4096;
      return site.details.bytes > 0 ? static_cast<double>(site.details.bytes)
                                    : guess_for_variable_length;
    };
    for (const auto& [key, site] : scope.sites) {
      zeroed_bytes[key.line] += key.kind == ConstructKind::zero_init ? bytes_of(site) : 0;
    }
    // The variables of one line count as one site, and share by their sizes.
    const auto part_of = [&](const SiteKey& key, const CheckSite& site) {
      return key.kind == ConstructKind::zero_init ? bytes_of(site) / zeroed_bytes[key.line] : 1;
    };
    for (const auto& [key, site] : scope.sites) {
      sharers[key.line] += is_of_frame(key.kind) ? 0 : part_of(key, site);
    }
    double on_other_lines = 0;
    for (const auto& [line, seconds] : scope.added) {
      on_other_lines += sharers[line] == 0 ? seconds : 0;
    }
    double weights = 0;
    for (auto& [key, site] : scope.sites) {
      weights += site.added_seconds =
          std::max(0.0, is_of_frame(key.kind)
                            ? on_other_lines
                            : scope.added[key.line] * part_of(key, site) / sharers[key.line]);
    }
    return weights;
  }

  void share_out(Scope& scope, const SourceItem* loop) const {
    const double weights = weigh_sites(scope);
    // Zeroing costs only on its own line, so the rest of the scope's time goes to the other sites.
    double zeroing = 0;
    double guards = 0;
    for (const auto& [key, site] : scope.sites) {
      zeroing += key.kind == ConstructKind::zero_init ? site.added_seconds : 0;
      guards += is_guard(key.kind) ? 1 : 0;
    }
    const double rest = std::max(0.0, scope.all[1] - scope.all[0] - zeroing);
    const bool was_vectorised =
        loop && scope.packed[0] > 0.5 * scope.all[0] && scope.packed[1] < 0.2 * scope.all[1];
    for (auto& [key, site] : scope.sites) {
      if (_flags.slows_all_code()) {
        site.added_seconds = is_of_frame(key.kind) ? 0 : site.added_seconds;
      } else if (key.kind != ConstructKind::zero_init && weights > zeroing) {
        site.added_seconds *= rest / (weights - zeroing);
      } else if (is_guard(key.kind) && loop) {
        site.added_seconds = rest / guards;
      }
      site.details.unvectorised_loop =
          was_vectorised && is_guard(key.kind) ? loop->range.first.first : 0;
    }
  }

  const CheckFlags& _flags;
  const SourceIndex& _index;
  std::string _zeroing_flag = _flags.with("auto-var-init");
  std::map<const SourceItem*, Scope> _scopes; // by their loops
};

} // namespace

std::vector<CheckSite> find_check_sites(const FunctionTimes& before, const FunctionTimes& after,
                                        const CheckFlags& flags, const SourceIndex& index) {
  return SiteFinder(flags, index).find(before, after);
}

} // namespace flagcost::explain
