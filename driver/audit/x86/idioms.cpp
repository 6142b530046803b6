#include "audit/x86/idioms.hpp"

#include <algorithm>
#include <array>

namespace flagcost::audit {
namespace {

constexpr RegSet scratch_registers = caller_saved_registers & ~set_of(Reg::rax, Reg::rdx);

bool is_thread_word(const Instruction& instruction, std::int32_t offset) {
  return instruction.thread_local_memory && instruction.base == Reg::none &&
         instruction.index == Reg::none && instruction.displacement == offset &&
         instruction.load != Load::none;
}

} // namespace

bool is_top_of_stack(const Instruction& instruction) {
  return instruction.base == Reg::rsp && instruction.index == Reg::none &&
         instruction.displacement == 0;
}

std::int64_t stack_growth(const Instruction& instruction) {
  if (instruction.destination != Reg::rsp) {
    return 0;
  }
  if (instruction.op == Op::lea && instruction.base == Reg::rsp && instruction.index == Reg::none) {
    return -std::int64_t{instruction.displacement};
  }
  if (instruction.op == Op::add) {
    return -instruction.immediate;
  }
  return instruction.op == Op::sub ? instruction.immediate : 0;
}

bool replaces_return_address(const Instruction& instruction) {
  return instruction.op == Op::mov && instruction.stores && is_top_of_stack(instruction) &&
         !instruction.has_immediate;
}

bool is_disguised_jump(Code code, std::size_t index) {
  const Instruction& before = at(code, index - (is_fenced_return(code, index) ? 3 : 1));
  return replaces_return_address(before) || (before.op == Op::push && !before.has_immediate);
}

bool rewrites_return_address(const Instruction& instruction) {
  const bool neutral = (instruction.op == Op::shl || instruction.op == Op::bit_or) &&
                       instruction.has_immediate && instruction.immediate == 0;
  return (neutral || instruction.op == Op::bit_not) && is_top_of_stack(instruction) &&
         !instruction.locked;
}

bool is_fenced_return(Code code, std::size_t index) {
  return fence_precedes(code, index) && rewrites_return_address(at(code, index - 2));
}

bool is_popped_return(Code code, std::size_t index) {
  const Instruction& jump = at(code, index);
  if (jump.op != Op::indirect_jump || jump.has_memory || !fence_precedes(code, index)) {
    return false;
  }
  const Instruction& pop = at(code, index - (fence_precedes(code, index - 1) ? 3 : 2));
  return pop.op == Op::pop && pop.destination == jump.source;
}

bool guards_return(Code code, std::size_t index) {
  if (!fence_follows(code, index) && !fence_follows(code, index + 1)) {
    return false;
  }
  if (code[index].op == Op::pop) {
    return is_popped_return(code, index + 2);
  }
  // -mlfence-before-ret=not inverts the address twice, and one fence follows both.
  const bool first_of_two = code[index].op == Op::bit_not && at(code, index + 1).op == Op::bit_not;
  const std::size_t exit = index + (first_of_two ? 3 : 2);
  return at(code, exit).op == Op::ret && is_fenced_return(code, exit) &&
         rewrites_return_address(code[index]);
}

bool is_relaxed_tls_access(Code code, std::size_t index) {
  const auto loads_thread_pointer = [&](std::size_t i) {
    return is_thread_word(at(code, i), 0) && code[i].destination == Reg::rax;
  };
  return loads_thread_pointer(index) ||
         (loads_thread_pointer(index - 1) && code[index].op == Op::add);
}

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

bool reads_canary(const Instruction& instruction) {
  return is_thread_word(instruction, 0x28);
}

bool is_cfi_trap(const Instruction& instruction) {
  // The displacement is clang's number for the kind of check.
  return instruction.op == Op::ud1 && instruction.displacement == 2;
}

bool merges_speculation_state(Code code, std::size_t index) {
  const auto shifts_state = [](const Instruction& instruction) {
    return instruction.op == Op::shl && instruction.immediate == 47;
  };
  return code[index].op == Op::bit_or && code[index].destination == Reg::rsp &&
         std::ranges::any_of(code.first(index).last(std::min<std::size_t>(index, 64)),
                             shifts_state);
}

bool loads_through_pointer(const Instruction& instruction) {
  constexpr RegSet fixed = set_of(Reg::rsp, Reg::rbp, Reg::rip, Reg::none);
  return instruction.load != Load::none && !has(fixed, instruction.base) &&
         !instruction.thread_local_memory;
}

bool uses_scratch_registers(Code code) {
  return std::ranges::any_of(code, [](const Instruction& instruction) {
    return has(scratch_registers, instruction.destination) && instruction.op != Op::pop;
  });
}

bool clears_scratch_registers(Code code, std::size_t index) {
  constexpr std::size_t longest_epilogue = 64;
  for (std::size_t back = 1; back <= std::min(index, longest_epilogue); ++back) {
    const Instruction& instruction = code[index - back];
    const bool clears =
        instruction.op == Op::bit_xor && instruction.destination == instruction.source;
    if (clears && has(scratch_registers, instruction.destination)) {
      return true;
    }
    const bool vector = instruction.destination == Reg::other && !instruction.has_memory;
    if (!clears && !vector && instruction.op != Op::lfence && instruction.op != Op::pop &&
        !rewrites_return_address(instruction)) {
      return false;
    }
  }
  return false;
}

std::vector<DependentAccess> dependent_accesses(Code code) {
  std::vector<DependentAccess> accesses;
  std::array<std::size_t, static_cast<std::size_t>(Reg::rip)> loaded_at{};
  RegSet loaded = 0;
  RegSet fenced = 0;
  for (std::size_t i = 0; i < code.size(); ++i) {
    const Instruction& instruction = code[i];
    if (instruction.is_transfer()) {
      loaded = 0;
      continue;
    }
    if (instruction.op == Op::lfence) {
      fenced = loaded;
    }
    for (const Reg reg : {instruction.base, instruction.index}) {
      if (has(loaded, reg) && (instruction.load != Load::none || instruction.stores)) {
        accesses.push_back({loaded_at[static_cast<std::size_t>(reg)], has(fenced, reg)});
        loaded &= ~set_of(reg);
      }
    }
    loaded &= ~instruction.writes;
    if (instruction.destination < Reg::rip && loads_through_pointer(instruction)) {
      loaded |= set_of(instruction.destination);
      fenced &= ~set_of(instruction.destination);
      loaded_at[static_cast<std::size_t>(instruction.destination)] = i;
    }
  }
  return accesses;
}

} // namespace flagcost::audit
