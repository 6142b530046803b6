#include "audit/x86/thunks.hpp"

#include "audit/x86/idioms.hpp"

namespace flagcost::audit {
namespace {

// Steps through code from an address on.
class Walk {
public:
  Walk(const Binary& binary, Decoder& decoder, Address address)
      : _binary(binary), _decoder(decoder) {
    go_to(address);
  }

  const Instruction* operator->() const { return &_current; }
  const Instruction& operator*() const { return _current; }
  void go_to(Address address) { _current = _decoder.decode(_binary.code_at(address), address); }
  void step() { go_to(_current.end()); }

  bool skip(Op op) {
    const bool found = _current.op == op;
    if (found) {
      step();
    }
    return found;
  }

private:
  const Binary& _binary;
  Decoder& _decoder;
  Instruction _current;
};

// Speculation that arrives here gets no further: int3, or a loop of pause and lfence.
bool traps_speculation(Walk walk) {
  if (walk->op == Op::jump) {
    walk.go_to(walk->target);
  }
  const Address start = walk->address;
  for (int i = 0; i < 4 && (walk->op == Op::pause || walk->op == Op::lfence); ++i) {
    walk.step();
  }
  return walk->op == Op::int3 ||
         (walk->op == Op::jump && walk->target == start && walk->address != start);
}

// Leaves the walk at the instruction that returns, after any fence that gas gave it.
void skip_return_fence(Walk& walk) {
  for (int i = 0; i < 5 && (walk->op == Op::lfence || rewrites_return_address(*walk)); ++i) {
    walk.step();
  }
}

enum class Ending : std::uint8_t { ret, ret_or_thunk };

// A call with a trap after it, to code that replaces or drops the return address and returns. A
// retpoline may do that through a return thunk.
Thunk trapping_thunk(Walk call, Ending ending) {
  Walk walk = call;
  walk.go_to(call->target);
  const bool drops = stack_growth(*walk) == -8;
  if (call->op != Op::call || (!drops && !replaces_return_address(*walk))) {
    return {};
  }
  walk.step();
  skip_return_fence(walk);
  call.step();
  const Thunk thunk{drops ? ThunkKind::return_thunk : ThunkKind::retpoline, walk->end()};
  if (walk->op == Op::jump && !drops && ending == Ending::ret_or_thunk) {
    walk.go_to(walk->target);
    if (walk->op != Op::ret && trapping_thunk(walk, Ending::ret).kind != ThunkKind::return_thunk) {
      return {};
    }
  } else if (walk->op != Op::ret) {
    return {};
  }
  return traps_speculation(call) ? thunk : Thunk{};
}

} // namespace

Thunk thunk_at(const Binary& binary, Decoder& decoder, Address address) {
  Walk walk(binary, decoder, address);
  walk.skip(Op::endbr);
  if (walk->op == Op::call) {
    return trapping_thunk(walk, Ending::ret_or_thunk);
  }
  const bool fenced = walk.skip(Op::lfence);
  walk.skip(Op::lfence); // gas adds its own to a thunk that has one
  if (walk->op != Op::indirect_jump || walk->has_memory) {
    return {};
  }
  if (fenced) {
    return {ThunkKind::lfence, walk->end()};
  }
  // An ordinary function that passes control to its argument looks the same.
  return has(argument_registers, walk->source) ? Thunk{} : Thunk{ThunkKind::bare, walk->end()};
}

bool may_start_thunk(Code code, std::size_t index) {
  const Op next = at(code, index + 1).op;
  return code[index].op == Op::call &&
         (next == Op::pause || next == Op::lfence || next == Op::int3);
}

PltStub plt_stub_at(const Binary& binary, Decoder& decoder, Address address) {
  Walk walk(binary, decoder, address);
  walk.skip(Op::endbr);
  if (walk->op == Op::mov && walk->has_immediate) { // mold passes the stub's number
    walk.step();
  }
  PltStub stub{.slot = walk->base == Reg::rip ? walk->target : 0};
  if (walk->op == Op::mov) {
    walk.step();
    const Address thunk = walk->op == Op::jump ? walk->target : walk->address;
    stub.retpoline = thunk_at(binary, decoder, thunk).kind == ThunkKind::retpoline;
  }
  return stub;
}

bool names_branch_thunk(std::string_view name) {
  return name.starts_with("__x86_indirect_thunk") || name.starts_with("__llvm_retpoline_") ||
         name.starts_with("__llvm_external_retpoline_") || name.starts_with("__llvm_lvi_thunk_");
}

bool names_return_thunk(std::string_view name) {
  return name == "__x86_return_thunk";
}

} // namespace flagcost::audit
