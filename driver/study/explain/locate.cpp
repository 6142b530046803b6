#include "base/support/pattern.hpp"
#include "study/explain/annotate.hpp"

namespace flagcost::explain {
namespace {

using Frames = std::vector<binary::SourceLine>;
using ConstructKinds = std::set<ConstructKind>;

// Returns the smallest construct around the column, or else any on the line, because compilers
// differ in which column of a call they record.
const ParsedConstruct* construct_at(const std::set<ParsedConstruct>& constructs,
                                    const binary::SourceLine& at, const ConstructKinds& kinds) {
  const std::pair point{at.line, at.column};
  const auto is_around = [&](const ParsedConstruct& one) {
    return one.range.first <= point && point <= one.range.last;
  };
  const ParsedConstruct* best = nullptr;
  for (const ParsedConstruct& one : constructs) { // sorted by start, so inner ones come later
    if (one.range.has_line(at.line) && kinds.contains(one.construct.kind) &&
        (!best || (is_around(one) && (!is_around(*best) || one.range.last <= best->range.last)))) {
      best = &one;
    }
  }
  return best;
}

// Compilers merge and copy computed gotos, and the copies get the lines of their neighbours. So
// this returns the nearest one in the same function.
std::optional<Construct> nearest_goto(const std::set<ParsedConstruct>& constructs, unsigned line) {
  const auto distance = [&](const Construct& one) { return std::abs(long{one.line} - line); };
  std::optional<Construct> best;
  for (const ParsedConstruct& one : constructs) {
    if (one.construct.kind == ConstructKind::computed_goto && one.function.has_line(line) &&
        (!best || distance(one.construct) < distance(*best))) {
      best = one.construct;
    }
  }
  return best;
}

bool is_in_rust_library(const binary::SourceLine& frame) {
  static const Pattern path(R"((^|/)library/(core|alloc|std|stdarch)/.*\.rs$|^/rust/deps/)");
  return path.find(frame.file.native(), 0).has_value();
}

// Makes a construct from the line table alone, at the first frame in the project's own files, or
// else in a crate that it uses.
Construct construct_on_line(const Frames& frames, const fs::path& tree, ConstructKind kind,
                            const std::string& detail = "") {
  if (frames.empty()) {
    return {.kind = kind, .detail = detail};
  }
  auto own = std::ranges::find_if(frames, [&](const binary::SourceLine& frame) {
    return is_within(frame.file, tree) && !is_in_rust_library(frame);
  });
  own = own != frames.end() ? own : std::ranges::find_if_not(frames, is_in_rust_library);
  const binary::SourceLine& frame = own == frames.end() ? frames.front() : *own;
  return {name_in_tree(frame.file, tree), frame.line, frame.column, kind, detail};
}

// Finds a construct of one of these kinds in the frames, innermost first. One that lies in a system
// header is reported on the line of the project that uses the header.
std::optional<Construct> find_in_frames(const Frames& frames, const fs::path& tree,
                                        const SourceIndex& index, const ConstructKinds& kinds) {
  using enum ConstructKind;
  const Construct* in_header = nullptr;
  for (const binary::SourceLine& frame : frames) {
    const auto* found =
        construct_at(index.constructs_in(name_in_tree(frame.file, tree)), frame, kinds);
    if (found && !found->in_system_header) {
      // An outer frame is the call that was inlined, and not what the inlined code does. Only the
      // call of a std::function and an attribute also account for the code within.
      const ConstructKind kind = found->construct.kind;
      if (&frame == frames.data() || kind == std_function || kind == opt_out) {
        return found->construct;
      }
    } else if (found && !in_header) {
      in_header = &found->construct;
    }
  }
  if (!in_header) {
    return std::nullopt;
  }
  const std::string header = fs::path(in_header->file).filename();
  return construct_on_line(frames, tree,
                           header.ends_with("std_function.h") ? std_function : in_header->kind,
                           "in " + header);
}

} // namespace

const Frames& frames_with_line(CodeAddress instruction) {
  const Routine* routine = instruction.routine();
  return instruction.program->lines
      .find_with_line(instruction.address, routine ? routine->address : instruction.address)
      .frames;
}

std::optional<Construct> locate(CodeAddress instruction, const SourceIndex& index) {
  using enum ConstructKind;
  const fs::path& tree = instruction.program->tree;
  const Branch* branch = instruction.branch();
  // Rust's source is not parsed, so all its code goes by the line.
  if (const Routine* routine = instruction.routine();
      routine && routine->is_rust && (!branch || !branch->is_indirect())) {
    Construct line = construct_on_line(frames_with_line(instruction), tree, code);
    line.column = 0;
    return line.line > 0 ? std::optional(line) : std::nullopt;
  }
  if (!branch || (!branch->is_indirect() && branch->kind != Branch::Kind::plt_call)) {
    return find_in_frames(instruction.location().frames, tree, index,
                          {switch_statement, inline_asm});
  }
  const Frames& frames = frames_with_line(instruction);
  if (branch->kind == Branch::Kind::plt_call) {
    return construct_on_line(frames, tree, plt_call, binary::plain_name(branch->name));
  }
  ConstructKinds kinds{virtual_call, function_pointer, std_function, inline_asm};
  if (branch->kind == Branch::Kind::indirect_call) {
    return find_in_frames(frames, tree, index, kinds)
        .value_or(construct_on_line(frames, tree, indirect_call));
  }
  kinds.insert({switch_statement, computed_goto}); // a jump may be a tail call too
  std::optional<Construct> found = find_in_frames(frames, tree, index, kinds);
  if (!found && !frames.empty()) {
    found = nearest_goto(index.constructs_in(name_in_tree(frames[0].file, tree)), frames[0].line);
  }
  return found.value_or(construct_on_line(frames, tree, indirect_jump));
}

Construct locate_unprotected(CodeAddress instruction, const SourceIndex& index) {
  const fs::path& tree = instruction.program->tree;
  const Frames& frames = frames_with_line(instruction);
  if (const auto attribute = find_in_frames(frames, tree, index, {ConstructKind::opt_out})) {
    return *attribute;
  }
  if (!frames.empty() && lower_case(frames.front().file.extension().string()) == ".s") {
    return construct_on_line(frames, tree, ConstructKind::assembly);
  }
  return locate(instruction, index).value_or(construct_on_line(frames, tree, ConstructKind::code));
}

} // namespace flagcost::explain
