#include "audit/binary/arch/x86/reader.hpp"

namespace flagcost::binary::x86 {
namespace {

// Steps through code from an address on.
class Walk {
public:
  Walk(Reader& reader, Address address) : _reader(reader) { go_to(address); }

  const Instruction* operator->() const { return &_current; }
  const Instruction& operator*() const { return _current; }
  void go_to(Address address) { _current = _reader.instruction_at(address); }
  void step() { go_to(_current.end()); }

  bool skip(Op op) {
    const bool found = _current.op == op;
    if (found) {
      step();
    }
    return found;
  }

private:
  Reader& _reader;
  Instruction _current;
};

// Whether speculation gets no further than this code: an int3, or a loop of pause and lfence.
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

enum class ThunkExit : std::uint8_t { ret, ret_or_thunk };

// Matches a call that a trap follows, to code that replaces or drops the return address and
// returns. A retpoline may return through a return thunk.
Thunk trapping_thunk(Walk call, ThunkExit exit) {
  Walk walk = call;
  walk.go_to(call->target);
  const bool drops = stack_growth(*walk) == -8;
  if (call->op != Op::call || (!drops && !replaces_return_address(*walk))) {
    return {};
  }
  const Reg through = walk->source;
  walk.step();
  // Skip any fence that gas gave the return.
  for (int i = 0; i < 5 && (walk->op == Op::lfence || rewrites_return_address(*walk)); ++i) {
    walk.step();
  }
  call.step();
  const Thunk thunk{drops ? Route::return_thunk : Route::retpoline, walk->end(), through};
  if (walk->op == Op::jump && !drops && exit == ThunkExit::ret_or_thunk) {
    walk.go_to(walk->target);
    if (walk->op != Op::ret && trapping_thunk(walk, ThunkExit::ret).route != Route::return_thunk) {
      return {};
    }
  } else if (walk->op != Op::ret) {
    return {};
  }
  return traps_speculation(call) ? thunk : Thunk{};
}

} // namespace

Thunk Reader::thunk_at(Address address) {
  Walk walk(*this, address);
  walk.skip(Op::endbr);
  if (walk->op == Op::call) {
    return trapping_thunk(walk, ThunkExit::ret_or_thunk);
  }
  const bool fenced = walk.skip(Op::lfence);
  walk.skip(Op::lfence); // gas adds its own to a thunk that has one
  if (walk->op != Op::indirect_jump || walk->has_memory) {
    return {};
  }
  if (fenced) {
    return {Route::lfence_thunk, walk->end(), walk->source};
  }
  // An ordinary function that passes control to its argument looks the same.
  return has(argument_registers, walk->source)
             ? Thunk{}
             : Thunk{Route::bare_thunk, walk->end(), walk->source};
}

PltStub Reader::plt_stub_at(Address address) {
  Walk walk(*this, address);
  walk.skip(Op::endbr);
  if (walk->op == Op::mov && walk->has_immediate) { // mold passes the stub's number
    walk.step();
  }
  PltStub stub{.import = walk->base == Reg::rip ? _binary.import_at(walk->target) : ""};
  if (walk->op == Op::mov) {
    walk.step();
    const Address thunk = walk->op == Op::jump ? walk->target : walk->address;
    stub.is_retpoline = thunk_at(thunk).route == Route::retpoline;
  }
  return stub;
}

bool names_branch_thunk(std::string_view name) {
  return name.starts_with("__x86_indirect_thunk") || name.starts_with("__llvm_retpoline_") ||
         name.starts_with("__llvm_external_retpoline_") || name.starts_with("__llvm_lvi_thunk_");
}

Reg register_of_thunk(std::string_view name) {
  static const Strings names =
      split("rax rcx rdx rbx rsp rbp rsi rdi r8 r9 r10 r11 r12 r13 r14 r15", ' ');
  const auto found = std::ranges::find(names, name.substr(name.rfind('_') + 1));
  return found == names.end() ? Reg::none : static_cast<Reg>(found - names.begin());
}

} // namespace flagcost::binary::x86
