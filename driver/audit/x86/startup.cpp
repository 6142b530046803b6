#include "audit/x86/startup.hpp"

#include <algorithm>

namespace flagcost::audit {
namespace {

constexpr std::uint64_t longest_startup_function = 128;

Code without_landing_pad(Code code) {
  return at(code, 0).op == Op::endbr ? code.subspan(1) : code;
}

// A short function, up to the first end of its flow that no branch leads past.
std::vector<Instruction> short_function(const Binary& binary, Decoder& decoder, Address start) {
  std::vector<Instruction> code;
  Address reached = start;
  for (Address address = start; address - start < longest_startup_function;) {
    const Instruction& last = code.emplace_back(decoder.decode(binary.code_at(address), address));
    address = last.end();
    reached = last.op == Op::conditional_jump ? std::max(reached, last.target) : reached;
    if (last.ends_flow() && address > reached) {
      return code;
    }
  }
  return {};
}

void find_entry(const Binary& binary, Decoder& decoder, StartupCode& startup) {
  const auto instructions = short_function(binary, decoder, binary.entry);
  const Code code = without_landing_pad(instructions);
  // It clears the frame pointer, takes over the loader's exit handler and pops argc.
  if (at(code, 0).op != Op::bit_xor || code[0].destination != Reg::rbp ||
      at(code, 1).destination != Reg::r9 || at(code, 2).op != Op::pop ||
      code.back().op != Op::halt) {
    return;
  }
  startup.entry = {binary.entry, code.back().end()};
  for (const Instruction& instruction : code) {
    const bool loads = instruction.load != Load::none;
    if (instruction.destination == Reg::rdi) {
      startup.main = instruction.has_immediate ? static_cast<Address>(instruction.immediate)
                                               : instruction.target;
    } else if (instruction.is_call()) {
      startup.libc_start = instruction.target;
    }
    // Without relaxation, both addresses are read from the GOT.
    if (!loads && !instruction.is_indirect_branch()) {
      continue;
    }
    const auto slot = std::ranges::find(binary.pointers, instruction.target, &Pointer::place);
    if (slot != binary.pointers.end()) {
      (loads ? startup.main : startup.libc_start) = slot->target;
    }
  }
}

bool jumps_indirectly(const Binary& binary, Decoder& decoder, Address function) {
  return std::ranges::any_of(short_function(binary, decoder, function),
                             [](const auto& one) { return one.op == Op::indirect_jump; });
}

// crtbegin.o is four functions in a row. The third is a finalizer, which tests a flag and calls the
// first; the fourth is an initializer, which jumps to the second.
Range constructors_around(const Binary& binary, Decoder& decoder, Address finalizer) {
  const auto third = short_function(binary, decoder, finalizer);
  const Instruction& test = at(without_landing_pad(third), 0);
  const auto initializer = std::ranges::upper_bound(binary.initializers, finalizer);
  if (test.op != Op::cmp || test.base != Reg::rip || initializer == binary.initializers.end() ||
      *initializer - third.back().end() >= 16) {
    return {};
  }
  const auto call = std::ranges::find_if(third, [&](const Instruction& instruction) {
    return instruction.op == Op::call &&
           binary.section_at(instruction.target) == binary.section_at(finalizer) &&
           finalizer - instruction.target <= 2 * longest_startup_function &&
           jumps_indirectly(binary, decoder, instruction.target);
  });
  const auto fourth = short_function(binary, decoder, *initializer);
  if (call == third.end() || fourth.empty() || fourth.back().op != Op::jump ||
      !Range{call->target, finalizer}.holds(fourth.back().target)) {
    return {};
  }
  return {call->target, fourth.back().end()};
}

} // namespace

StartupCode find_startup_code(const Binary& binary, Decoder& decoder) {
  StartupCode startup;
  find_entry(binary, decoder, startup);
  for (const Address finalizer : binary.finalizers) {
    if (startup.constructors.end == 0) {
      startup.constructors = constructors_around(binary, decoder, finalizer);
    }
  }
  return startup;
}

bool is_empty_function(Code code) {
  return at(without_landing_pad(code), 0).op == Op::ret;
}

bool forwards_with_handle(Code code) {
  code = without_landing_pad(code);
  const auto is_part = [](const Instruction& one) {
    return (one.op == Op::mov && one.base == Reg::rip && one.destination != Reg::rdi) ||
           (one.op == Op::bit_xor && one.destination == Reg::rsi);
  };
  return (code.size() == 2 || code.size() == 3) && code.back().op == Op::jump &&
         std::ranges::all_of(code.first(code.size() - 1), is_part);
}

} // namespace flagcost::audit
