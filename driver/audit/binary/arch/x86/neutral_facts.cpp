#include "audit/binary/arch/x86/reader.hpp"

#include <utility>

namespace flagcost::binary::x86 {
namespace {

constexpr RegSet scratch_registers = caller_saved_registers & ~set_of(Reg::rax, Reg::rdx);
constexpr std::int32_t canary_offset = 0x28; // from the thread pointer

// Whether the indirect branch at this index goes through the table of a switch.
bool is_switch_jump(Code code, std::size_t index) {
  const Instruction& jump = code[index];
  if (jump.op != Op::indirect_jump || jump.has_memory) {
    return jump.op == Op::indirect_jump && jump.base == Reg::none && jump.index != Reg::none;
  }
  for (std::size_t back = 1; back <= std::min<std::size_t>(index, 8); ++back) {
    if (has(code[index - back].writes, jump.source)) {
      return code[index - back].op == Op::add;
    }
  }
  return false;
}

// Matches add -N(%reg),%r10d; je 1f; ud2; 1: before the branch at this index. Other mitigations may
// put fences in between.
bool has_kcfi_check(Code code, std::size_t index) {
  const auto previous = [&]() -> const Instruction& {
    do {
      --index;
    } while (at(code, index).op == Op::lfence);
    return at(code, index);
  };
  const Instruction& trap = previous();
  if (trap.op != Op::halt) {
    return false;
  }
  const Instruction& jump = previous();
  const Instruction& sum = previous();
  return jump.op == Op::conditional_jump && jump.target == trap.end() &&
         sum.effect == Step::Kind::sum && sum.has_memory && sum.displacement < 0;
}

// Speculative load hardening passes its state on by shl $47,%reg ... or %reg,%rsp.
bool merges_speculation_state(Code code, std::size_t index) {
  const auto shifts_state = [](const Instruction& instruction) {
    return instruction.op == Op::shl && instruction.immediate == 47;
  };
  return code[index].op == Op::bit_or && code[index].destination == Reg::rsp &&
         std::ranges::any_of(code.first(index).last(std::min<std::size_t>(index, 64)),
                             shifts_state);
}

// Whether a scratch register is cleared just before the return at this index.
bool clears_scratch_registers(Code code, std::size_t index) {
  constexpr std::size_t longest_epilogue = 64;
  for (std::size_t back = 1; back <= std::min(index, longest_epilogue); ++back) {
    const Instruction& instruction = code[index - back];
    const bool clears =
        instruction.op == Op::bit_xor && instruction.destination == instruction.source;
    if (clears && has(scratch_registers, instruction.destination)) {
      return true;
    }
    const bool vector = is_vector(instruction.destination) && !instruction.has_memory;
    if (!clears && !vector && instruction.op != Op::lfence && instruction.op != Op::pop &&
        !rewrites_return_address(instruction)) {
      return false;
    }
  }
  return false;
}

// The thread pointer points to the end of the executable's block. A variable's distance from it is
// the displacement of an access, or is first moved into a register.
void add_thread_offsets(Body& body) {
  const std::uint64_t size = body.binary->thread_block_size;
  for (const Instruction& one : body.code) {
    const std::int64_t distance = one.thread_local_memory ? one.displacement : one.immediate;
    const std::uint64_t offset = size + static_cast<std::uint64_t>(distance);
    if (offset < size && (one.thread_local_memory || one.op == Op::mov)) {
      body.thread_offsets.push_back(offset);
    }
  }
}

} // namespace

void add_neutral_facts(Body& body) {
  const Code code = body.code;
  bool uses_thread_pointer = false;
  for (std::size_t i = 0; i < code.size(); ++i) {
    const Instruction& one = code[i];
    if (one.thread_local_memory) {
      uses_thread_pointer = true;
      body.reads_thread_canary |= reads_thread_word(one, canary_offset);
    } else if (one.op == Op::ud1) {
      // Other users of this trap, such as the kernel, do not name %eax.
      if (one.base == Reg::rax && std::in_range<std::uint8_t>(one.displacement)) {
        body.traps.push_back(static_cast<Check>(one.displacement));
      }
    } else if (one.op == Op::bit_or) {
      body.passes_speculation_state |= merges_speculation_state(code, i);
    }
  }
  if (uses_thread_pointer) {
    add_thread_offsets(body);
  }
  body.uses_scratch_registers = std::ranges::any_of(code, [](const Instruction& one) {
    return has(scratch_registers, one.destination) && one.op != Op::pop;
  });
  body.has_condition_or_pointer_load = std::ranges::any_of(code, [](const Instruction& one) {
    return one.op == Op::conditional_jump || loads_through_pointer(one);
  });
  body.is_short_caller = code.size() <= 4 && at(code, code.size() - 1).is_call();
  body.has_returns = !body.returns.empty();
  body.stack = stack_use_of(code);
  for (const Transfer& branch : body.branches) {
    const Instruction& one = code[branch.index];
    const bool is_import = branch.route == Route::memory && !body.name_used_at(one.address).empty();
    if (!is_import && !is_switch_jump(code, branch.index)) {
      body.pointer_branches.push_back(
          {one.address, one.is_call(), has_kcfi_check(code, branch.index)});
    }
  }
  for (const Transfer& exit : body.returns) {
    if (!exit.in_thunk) {
      body.own_returns.push_back(
          {code[exit.index].address, clears_scratch_registers(code, exit.index)});
    }
  }
}

} // namespace flagcost::binary::x86
