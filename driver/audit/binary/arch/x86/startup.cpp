#include "audit/binary/arch/x86/reader.hpp"

// Recognises the start-up code by its instructions, since stripped files do not name it.
namespace flagcost::binary::x86 {
namespace {

constexpr std::uint64_t longest_startup_function = 128;

Code without_landing_pad(Code code) {
  return at(code, 0).op == Op::endbr ? code.subspan(1) : code;
}

// Decodes a function up to where its flow ends. The result is empty if it is too long.
std::vector<Instruction> short_function(Reader& reader, Address start) {
  std::vector<Instruction> code;
  Address reached = start;
  for (Address address = start; address - start < longest_startup_function;) {
    const Instruction& last = code.emplace_back(reader.instruction_at(address));
    address = last.end();
    reached = last.op == Op::conditional_jump ? std::max(reached, last.target) : reached;
    if (last.ends_flow() && address > reached) {
      return code;
    }
  }
  return {};
}

void find_entry(const Binary& binary, Reader& reader, StartupCode& startup) {
  const auto instructions = short_function(reader, binary.entry);
  const Code code = without_landing_pad(instructions);
  // _start clears the frame pointer, takes over the loader's exit handler and pops argc.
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

bool jumps_indirectly(Reader& reader, Address function) {
  return std::ranges::any_of(short_function(reader, function),
                             [](const auto& one) { return one.op == Op::indirect_jump; });
}

// crtbegin.o is four functions in a row. The third is a finalizer, which tests a flag and calls the
// first; the fourth is an initializer, which jumps to the second.
Range constructors_around(const Binary& binary, Reader& reader, Address finalizer) {
  const auto third = short_function(reader, finalizer);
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
           jumps_indirectly(reader, instruction.target);
  });
  const auto fourth = short_function(reader, *initializer);
  if (call == third.end() || fourth.empty() || fourth.back().op != Op::jump ||
      !Range{call->target, finalizer}.holds(fourth.back().target)) {
    return {};
  }
  return {call->target, fourth.back().end()};
}

} // namespace

StartupCode Reader::find_startup_code() {
  StartupCode startup;
  find_entry(_binary, *this, startup);
  for (const Address finalizer : _binary.finalizers) {
    if (startup.constructors.end == 0) {
      startup.constructors = constructors_around(_binary, *this, finalizer);
    }
  }
  return startup;
}

bool Reader::only_returns(const Function& function) {
  return at(without_landing_pad(decode(function)), 0).op == Op::ret;
}

bool Reader::is_runtime_helper(const Function& function) {
  // The kernel rewrites the five bytes of a static call, which an invalid instruction signs.
  if (_binary.is_kernel) {
    return function.size <= 8 && instruction_at(function.address + 5).op == Op::ud1;
  }
  // libgcc's constructor for __builtin_cpu_supports compares the processor's maker with these.
  if (std::ranges::binary_search(_binary.initializers, function.address) && function.name.empty()) {
    const std::string_view bytes = _binary.code_at(function.address).substr(0, function.size);
    if (contains(bytes, "Genu") && contains(bytes, "Auth") && contains(bytes, "Cyri")) {
      return true;
    }
  }
  constexpr std::uint64_t longest_wrapper = 20;
  const Code code =
      function.size > longest_wrapper ? Code() : without_landing_pad(decode(function));
  const auto adds_argument = [](const Instruction& one) {
    return (one.op == Op::mov && one.base == Reg::rip && one.destination != Reg::rdi) ||
           (one.op == Op::bit_xor && one.destination == Reg::rsi);
  };
  const bool wraps = (code.size() == 2 || code.size() == 3) && code.back().op == Op::jump &&
                     std::ranges::all_of(code.first(code.size() - 1), adds_argument);
  return wraps && names_handler_registry(plt_stub_at(code.back().target).import);
}

} // namespace flagcost::binary::x86
