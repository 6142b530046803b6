#include "audit/binary/arch/x86/reader.hpp"

#include <set>

namespace flagcost::binary::x86 {
namespace {

constexpr std::size_t retired_at_once = 8; // the most instructions, on any processor

std::vector<CodeMap::Branch> branches_in(const Body& body) {
  using Kind = CodeMap::Branch::Kind;
  std::map<std::size_t, Kind> kinds;
  for (std::size_t index = 0; index < body.code.size(); ++index) {
    const Instruction& one = body.code[index];
    if (one.is_direct_branch() && std::ranges::count(body.plt_stubs, one.target) > 0) {
      kinds[index] = Kind::plt_call;
    } else if (one.op == Op::call) {
      kinds[index] = Kind::direct_call;
    }
  }
  for (const Transfer& branch : body.branches) {
    // An inline thunk starts with a call of its own, even where it replaces a jump.
    const Instruction& one = body.code[branch.index];
    const bool calls = one.is_call() && !may_start_thunk(body.code, branch.index);
    kinds[branch.index] = calls ? Kind::indirect_call : Kind::indirect_jump;
  }
  for (const Transfer& exit : body.returns) {
    if (!exit.is_instruction()) {
      kinds[exit.index] = Kind::thunk_return;
    }
  }
  std::vector<CodeMap::Branch> branches;
  for (const auto& [index, kind] : kinds) {
    const Instruction& one = body.code[index];
    std::size_t first = index;
    while (first > 0 && !body.code[first - 1].is_transfer()) {
      --first;
    }
    branches.push_back({kind, one.address, one.end(), one.is_direct_branch() ? one.target : 0,
                        body.name_used_at(one.address), body.code[first].address, !one.is_call()});
  }
  return branches;
}

std::vector<std::pair<Address, std::size_t>> prologue_of(Code code) {
  std::vector<std::pair<Address, std::size_t>> prologue;
  std::int64_t depth = 0;
  for (const Instruction& one : code.first(std::min(code.size(), retired_at_once))) {
    const bool is_joined = std::ranges::any_of(code, [&](const Instruction& other) {
      return other.is_direct_branch() && other.op != Op::call && other.target == one.address;
    });
    if (depth < 0 || (is_joined && !prologue.empty())) {
      break;
    }
    prologue.emplace_back(one.address, depth / 8);
    const std::int64_t growth = one.op == Op::push ? 8 : stack_growth(one);
    if (is_joined || (one.is_transfer() && one.op != Op::conditional_jump) ||
        (growth == 0 && has(one.writes, Reg::rsp))) {
      break;
    }
    depth += growth;
  }
  return prologue;
}

std::map<Address, std::size_t> landings_in(Code code) {
  std::set<Address> joined;
  for (const Instruction& one : code) {
    if (one.is_direct_branch()) {
      joined.insert(one.target);
    }
  }
  std::map<Address, std::size_t> landings;
  std::size_t place = retired_at_once; // in the current block, or this if that is no landing
  for (const Instruction& one : code) {
    place = joined.contains(one.address) || one.is_call() ? retired_at_once : place;
    if (place < retired_at_once && (place > 0 || one.op != Op::nop)) {
      landings[one.address] = place++;
    }
    place = one.ends_flow() ? 0 : place;
  }
  return landings;
}

// Follows straight code from an address, and returns what a guard would lead to there.
std::optional<CodeMap::Guard> failure_at(const Body& body, Address address) {
  constexpr std::ptrdiff_t longest = 12; // enough to pass a handler its arguments
  const Code code = body.code;
  auto one = std::ranges::lower_bound(code, address, {}, &Instruction::address);
  for (std::ptrdiff_t step = 0; step < longest && one != code.end(); ++step) {
    if (one->op == Op::halt || one->op == Op::ud1) {
      return CodeMap::Guard{.number = one->op == Op::ud1 ? std::optional(one->displacement)
                                                         : std::nullopt};
    }
    if (const std::string_view name = body.name_used_at(one->address);
        one->is_call() &&
        (contains(name, "__glibcxx_assert_fail") || contains(name, "__replacement_assert") ||
         contains(name, "__libcpp_verbose_abort") || name.starts_with("__ubsan_handle"))) {
      return CodeMap::Guard{.handler = name};
    }
    if (one->op == Op::jump && body.is_own_label(one->target)) {
      one = std::ranges::lower_bound(code, one->target, {}, &Instruction::address);
    } else if ((one++)->is_transfer()) {
      break;
    }
  }
  return std::nullopt;
}

// Scalar code clears a register by an operation with itself.
bool computes_on_vectors(const Instruction& one) {
  return one.is_packed && (one.has_memory || one.has_immediate || one.source != one.first_source);
}

// The conditions `o` and `no` have the numbers 0 and 1, in the last byte before the distance.
bool tests_overflow(const Binary& binary, const Instruction& jump) {
  const CodeSection* const section = binary.section_at(jump.address);
  const Address opcode = jump.end() - (jump.size < 6 ? 2 : 5);
  return section && (section->bytes[opcode - section->address] & 0x0e) == 0;
}

} // namespace

void Reader::describe(const Function& function, CodeMap::Routine& routine) {
  const Body& body = read(function);
  routine.is_thunk = body.is_thunk;
  routine.probes_stack = body.stack.probes;
  routine.branches = branches_in(body);
  routine.prologue = prologue_of(body.code);
  routine.landings = landings_in(body.code);
  routine.packed_arithmetic =
      transformed(filtered(body.code, computes_on_vectors), &Instruction::address);

  // gcc moves the traps to a cold part, which is a function of its own. Reading that ends the
  // validity of `body`.
  const Binary& binary = *body.binary;
  std::map<const Function*, std::vector<std::pair<Instruction, Address>>> sides;
  for (const Instruction& one : body.code) {
    for (const Address side : {one.target, one.end()}) {
      if (one.op == Op::conditional_jump && binary.function_at(side)) {
        sides[binary.function_at(side)].emplace_back(one, side);
      }
    }
  }
  for (const auto& [owner, jumps] : sides) {
    const Body& other = read(*owner);
    for (const auto& [jump, side] : jumps) {
      if (auto guard = failure_at(other, side)) {
        guard->address = jump.address;
        guard->tests_overflow = tests_overflow(binary, jump);
        routine.guards.push_back(*guard);
      }
    }
  }
}

} // namespace flagcost::binary::x86
