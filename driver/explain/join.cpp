#include "explain/join.hpp"

#include <algorithm>
#include <cstdlib>

namespace flagcost::explain {
namespace {

using Kind = binary::CodeMap::Branch::Kind;

Joined joined_to(const Construct& construct) {
  return {construct.file,
          construct.range.first.first,
          construct.range.first.second,
          construct.kind,
          construct.detail,
          construct.key};
}

// The smallest one around the column, or else one on the line. Compilers differ on which column of
// a call they give.
const Construct* construct_at(const std::set<Construct>& constructs, const binary::SourceLine& at,
                              const Strings& kinds) {
  const std::pair point{at.line, at.column};
  const auto is_around = [&](const Construct& one) {
    return one.range.first <= point && point <= one.range.last;
  };
  const Construct* best = nullptr;
  for (const Construct& one : constructs) { // by their starts, so inner ones come later
    if (one.range.has_line(at.line) && contains(kinds, one.kind) &&
        (!best || (is_around(one) && (!is_around(*best) || one.range.last <= best->range.last)))) {
      best = &one;
    }
  }
  return best;
}

// Compilers merge and copy computed gotos, and the copies get the lines of their neighbours.
const Construct* nearest_goto(const std::set<Construct>& constructs, unsigned line) {
  const auto distance = [&](const Construct& one) {
    return std::abs(static_cast<long>(one.range.first.first) - static_cast<long>(line));
  };
  const Construct* best = nullptr;
  for (const Construct& one : constructs) {
    if (one.kind == "computed-goto" && one.function.has_line(line) &&
        (!best || distance(one) < distance(*best))) {
      best = &one;
    }
  }
  return best;
}

// Line 0 is a compiler's way to say "several"; the code before it then has to do.
std::vector<binary::SourceLine> frames_of(Spot spot) {
  const auto* routine = spot.routine();
  const auto lacks_line = [&] {
    return !spot.location().frames.empty() && spot.location().frames.front().line == 0;
  };
  while (routine && spot.address > routine->address && lacks_line()) {
    --spot.address;
  }
  return spot.location().frames;
}

// The first frame in the project's own files.
Joined bare_line(const std::vector<binary::SourceLine>& frames, const Subject& subject,
                 const std::string& kind) {
  auto own = std::ranges::find_if(frames, [&](const binary::SourceLine& frame) {
    return is_within(frame.file, subject.build.tree);
  });
  own = own == frames.end() ? frames.begin() : own;
  return own == frames.end() ? Joined{.kind = kind}
                             : Joined{subject.short_name(own->file), own->line, own->column, kind};
}

// What a system header does is shown where the project's code makes it do so.
std::optional<Joined> innermost(const std::vector<binary::SourceLine>& frames,
                                const Subject& subject, const SourceIndex& index,
                                const Strings& kinds) {
  const Construct* in_header = nullptr;
  for (const binary::SourceLine& frame : frames) {
    const Construct* found = construct_at(index.in(subject.short_name(frame.file)), frame, kinds);
    if (found && !found->in_system_header) {
      // A call around inlined code is not what that code does, unless it is that of a
      // std::function.
      if (&frame == frames.data() || found->kind == "std-function" || found->kind == "opt-out") {
        return joined_to(*found);
      }
    } else if (found && !in_header) {
      in_header = found;
    }
  }
  if (!in_header) {
    return std::nullopt;
  }
  Joined joined =
      bare_line(frames, subject,
                in_header->file.ends_with("std_function.h") ? "std-function" : in_header->kind);
  joined.detail = "in " + fs::path(in_header->file).filename().string();
  return joined;
}

} // namespace

std::optional<Joined> join(Spot spot, const Subject& subject, const SourceIndex& index) {
  const binary::CodeMap::Branch* site = spot.site();
  if (!site) {
    return innermost(spot.location().frames, subject, index, {"switch", "inline-asm"});
  }
  const std::vector<binary::SourceLine> frames = frames_of(spot);
  if (site->kind == Kind::plt_call) {
    Joined joined = bare_line(frames, subject, "plt-call");
    joined.detail = binary::plain_name(site->name);
    return joined;
  }
  Strings kinds{"virtual-call", "function-pointer", "std-function", "inline-asm"};
  if (site->kind == Kind::indirect_jump) {
    append(kinds, {"switch", "computed-goto"});
  }
  if (auto joined = innermost(frames, subject, index, kinds)) {
    return joined;
  }
  if (site->kind == Kind::indirect_jump && !frames.empty()) {
    if (const Construct* near =
            nearest_goto(index.in(subject.short_name(frames.front().file)), frames.front().line)) {
      return joined_to(*near);
    }
  }
  return bare_line(frames, subject,
                   site->kind == Kind::indirect_call ? "indirect-call" : "indirect-jump");
}

Joined join_unprotected(Spot spot, const Subject& subject, const SourceIndex& index) {
  const std::vector<binary::SourceLine> frames = frames_of(spot);
  if (const auto exempt = innermost(frames, subject, index, {"opt-out"})) {
    return *exempt;
  }
  const bool in_assembly =
      !frames.empty() && lower_case(frames.front().file.extension().string()) == ".s";
  return in_assembly ? bare_line(frames, subject, "assembly")
                     : join(spot, subject, index).value_or(bare_line(frames, subject, "code"));
}

std::set<fs::path> files_behind(Spot spot) {
  // After link-time optimisation the unit has no file, but a frame may name one that was compiled.
  std::set<fs::path> files{spot.location().unit};
  for (const binary::SourceLine& frame : spot.location().frames) {
    files.insert(frame.file);
  }
  return files;
}

SourceSite site_of(const Joined& joined, const Subject& subject) {
  constexpr std::size_t longest_text = 300;
  const Strings text = joined.line == 0
                           ? Strings()
                           : lines(try_read_file(subject.build.tree / joined.file).value_or(""));
  return {.file = joined.file,
          .line = joined.line,
          .column = joined.column,
          .kind = joined.kind,
          .detail = joined.detail,
          .text =
              joined.line - 1 < text.size() ? text[joined.line - 1].substr(0, longest_text) : ""};
}

} // namespace flagcost::explain
