#include "audit/mitigations/checks/checked_calls.hpp"

namespace flagcost::audit::fortify_3 {

using binary::Argument;

// Which arguments of a function are the buffer that it writes to and the amount, and which one its
// checked form has for the buffer's size.
struct Writer {
  std::uint8_t buffer = 0;
  std::uint8_t amount = 0;
  std::uint8_t size = 0;
};

const std::map<std::string_view, Writer> writers{
    {"memcpy", {0, 2, 3}},   {"memmove", {0, 2, 3}},  {"mempcpy", {0, 2, 3}},
    {"memset", {0, 2, 3}},   {"strncpy", {0, 2, 3}},  {"stpncpy", {0, 2, 3}},
    {"strncat", {0, 2, 3}},  {"strcpy", {0, 1, 2}},   {"stpcpy", {0, 1, 2}},
    {"strcat", {0, 1, 2}},   {"read", {1, 2, 3}},     {"recv", {1, 2, 3}},
    {"readlink", {1, 2, 3}}, {"fread", {0, 2, 1}},    {"fgets", {0, 1, 1}},
    {"sprintf", {0, 1, 2}},  {"vsprintf", {0, 1, 2}}, {"snprintf", {0, 1, 3}},
    {"vsnprintf", {0, 1, 3}}};

bool is_constant(const Argument& argument) {
  return argument.kind == Argument::Kind::constant || argument.kind == Argument::Kind::constants;
}

// At any level, gcc turns a strcat into a copy to the end of the text, and gives that the array's
// size less the text's length, or the array's end less the text's. Level 3 keeps such a size from
// falling below zero.
bool is_rest_of_array(const Argument& size) {
  return (size.kind == Argument::Kind::difference && size.is_offset) ||
         size.kind == Argument::Kind::in_frame;
}

// Operator new is left out, as the copies that C++ makes to its buffers are often the compiler's
// own.
bool names_allocator(std::string_view name) {
  return name == "malloc" || name == "calloc" || name == "realloc";
}

// The sizes with which the function has allocated this buffer, unless they are all constant.
std::vector<Argument> allocated_sizes(const Body& body, const Argument& buffer) {
  const std::string_view maker = body.name_used_at(buffer.made_at);
  const binary::Call* call = names_allocator(maker) ? body.flow().call_at(buffer.made_at) : nullptr;
  std::vector<Argument> sizes;
  if (call) {
    sizes.assign(call->arguments.begin() + (maker == "realloc" ? 1 : 0),
                 call->arguments.begin() + (maker == "realloc" || maker == "calloc" ? 2 : 1));
  }
  std::erase_if(sizes, is_constant);
  return sizes;
}

bool is_from_outside(const Argument& one) {
  return one.kind == Argument::Kind::unbounded || one.kind == Argument::Kind::tested;
}

// A compiler drops the check of a length that is the allocated size.
bool is_allocated_size(const Argument& length, const std::vector<Argument>& sizes) {
  return std::ranges::any_of(sizes, [&](const Argument& size) {
    return is_from_outside(size) && is_from_outside(length) && size.value == length.value &&
           size.is_offset == length.is_offset;
  });
}

// Stands for the name of a call whose length may have been computed like the allocated size.
constexpr std::string_view maybe_proven = "?";

constexpr std::string_view remedy =
    "writes unchecked to a buffer whose size is known at run time; "
    "compile with -D_FORTIFY_SOURCE=3, which needs gcc 12 or clang 9";

// Level 2 gives a checked print the size -1 where it knows none.
void judge_call(const Body& body, const binary::SymbolUse& use, std::string_view plain_name,
                bool allocates, SiteCounter& sites) {
  const bool is_checked = plain_name != use.name;
  const auto writer = writers.find(plain_name);
  if (writer == writers.end() ||
      (!is_checked && (!allocates || !can_be_checked(*body.binary, use.name)))) {
    return;
  }
  const binary::Call* call = body.flow().call_at(use.address);
  if (!call) {
    return;
  }
  const Argument& buffer = call->arguments.at(writer->second.buffer);
  const Argument& size = call->arguments.at(writer->second.size);
  const std::vector<Argument> sizes = allocated_sizes(body, buffer);
  const bool is_on_heap = !sizes.empty();
  if (is_checked && size.kind != Argument::Kind::constant) {
    const bool is_fixed = is_constant(size) || (is_rest_of_array(size) && !is_on_heap) ||
                          buffer.kind == Argument::Kind::frame || is_constant(buffer);
    sites.counts_for(body.function).proofs += is_fixed ? 0 : 1;
    return;
  }
  const bool is_on_stack = buffer.kind == Argument::Kind::in_frame && body.stack.variable_step;
  const Argument& amount = call->arguments.at(writer->second.amount);
  const bool takes_length = writer->second.size != 2;
  if (is_checked && size.value == UINT64_MAX && (is_on_heap || is_on_stack)) {
    --sites.counts_for(body.function).protected_sites; // it was counted as a checked call
    sites.doubtful.push_back({body.function, use.address, use.name});
  } else if (is_checked || is_constant(amount)) {
    return;
  } else if (takes_length ? is_on_heap && !is_allocated_size(amount, sizes)
                          : is_on_heap || is_on_stack) {
    sites.doubtful.push_back({body.function, use.address,
                              takes_length && !is_from_outside(amount) ? maybe_proven : use.name});
  }
}

void scan(const Body& body, SiteCounter& sites) {
  count_checked_calls(body, sites, FortifyLevel::formats, Proof::incidental);
  if (body.binary->uses_musl || body.binary->is_kernel) {
    return;
  }
  const bool allocates =
      body.stack.variable_step ||
      std::ranges::any_of(body.references, names_allocator, &binary::SymbolUse::name);
  for (const binary::SymbolUse& use : body.references) {
    const bool is_checked =
        use.name.size() > 6 && use.name.starts_with("__") && use.name.ends_with("_chk");
    if (use.is_branch && (is_checked || allocates)) {
      judge_call(body, use, is_checked ? use.name.substr(2, use.name.size() - 6) : use.name,
                 allocates, sites);
    }
  }
}

// Level 3 leaves a plain call where the compiler proves it safe, and compilers also make calls of
// memcpy and memset by themselves. So those count only in a file without any sign of that level.
void conclude(const FileScan& file, SiteCounter& sites) {
  check_other_uses(file, sites, FortifyLevel::formats);
  const Counts counts = sites.in_scope();
  for (const Position& call : sites.doubtful) {
    if (call.label == maybe_proven && counts.proofs == 0) {
      sites.add_blind_spot(call, "no check shows level 3, and a write to a new buffer has none, "
                                 "perhaps as the compiler proved it safe");
    } else if ((call.label != maybe_proven && !call.label.starts_with("mem")) ||
               counts.proofs == 0) {
      sites.miss({call.function, call.address}, remedy);
    }
  }
  if (counts.proofs > 0 && !file.binary.uses_musl) {
    sites.note = "some checks have a size that is known only at run time";
  } else if (counts.proofs == 0 && sites.in_scope().unprotected_sites > counts.unprotected_sites) {
    sites.cause = "no check has a size that is known only at run time, as with -D_FORTIFY_SOURCE=2";
  } else if (counts.protected_sites > 0 && sites.in_scope().unprotected_sites == 0 &&
             !sites.blind_spot) {
    sites.note = "no call shows whether the level is 2 or 3";
  }
}

extern const Mitigation mitigation{
    .name = "fortify-3",
    .description = "The checks of FORTIFY also use sizes that are known only at run time",
    .sites = "Those of `fortify`, and writes to a buffer that the same function has allocated, "
             "also on the stack",
    .protected_by = "The checked function, with a size",
    .not_proven = "The level of code that has no such write. See the "
                  "[scores](#how-often-the-heuristic-checks-err).",
    .needs = Needs::callee_names,
    .doubt_if_only_hints = "no call is checked, and the code does not show whether any could be",
    .weaker_form = "fortify",
    .scan = scan,
    .conclude = conclude};

} // namespace flagcost::audit::fortify_3
