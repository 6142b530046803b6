#include "audit/binary/arch/x86/reader.hpp"

namespace flagcost::binary::x86 {

const Body& Reader::read(const Function& function) {
  _body = {{&_binary, &function, this}, std::move(_body.code)};
  const Code code = decode(function);
  const Thunk thunk = thunk_at(function.address);
  _body.is_thunk = thunk.route != Route::plain && function.owner != Owner::plt &&
                   function.end() - thunk.end < 16;
  _thunk_end = _body.is_thunk ? thunk.end : 0;
  if (_binary.is_kernel && callee_at(function.address).route != Route::plain) {
    _body.is_thunk = true;
    _thunk_end = function.end();
  }
  for (std::size_t i = 0; i < code.size(); ++i) {
    const Instruction& instruction = code[i];
    if (instruction.base == Reg::rip) {
      if (const auto name = _binary.import_at(instruction.target); !name.empty()) {
        _body.references.push_back({instruction.address, name, instruction.is_transfer()});
      }
    }
    if (instruction.is_transfer()) {
      read_transfer(i);
    } else if (instruction.load == Load::fenceable && guards_return(code, i)) {
      ++_body.return_guards;
    } else if (instruction.load == Load::fenceable) {
      ++_body.loads;
      _body.fenced_loads += fence_follows(code, i) ? 1U : 0U;
    }
    _body.unfenceable_loads += instruction.load == Load::unfenceable ? 1U : 0U;
    _body.repeated_loads += instruction.load == Load::repeated ? 1U : 0U;
    if (instruction.op == Op::undecoded) {
      _body.add_undecoded(instruction.address, 1);
    }
  }
  add_neutral_facts(_body);
  follow_indirect_branches();
  return _body;
}

const Reader::Callee& Reader::callee_at(Address address) {
  const auto [entry, is_new] = _callees.try_emplace(address);
  Callee& callee = entry->second;
  if (!is_new) {
    return callee;
  }
  const Function* function = _binary.function_at(address);
  callee.in_plt = function && function->owner == Owner::plt;
  if (!function || callee.in_plt) {
    callee.name = function ? plt_stub_at(address).import : _binary.import_at(address);
    callee.is_return = callee.name == "__x86_return_thunk";
    if (callee.is_return || names_branch_thunk(callee.name)) {
      callee.route = _binary.is_linked() ? Route::imported_thunk : Route::unseen_thunk;
      callee.through = register_of_thunk(callee.name);
    }
  } else if (function->address == address) {
    callee.name = function->name;
  }
  // The kernel chooses the thunks for itself and its modules when it boots.
  if (_binary.is_kernel &&
      (callee.name == "__x86_return_thunk" || names_branch_thunk(callee.name))) {
    callee.is_return = callee.name == "__x86_return_thunk";
    callee.route = callee.is_return ? Route::return_thunk : Route::retpoline;
    return callee;
  }
  // In the middle of a function, what looks like a bare or fenced thunk is an ordinary jump.
  const Thunk thunk = function ? thunk_at(address) : Thunk();
  const Route route = thunk.route;
  const bool unmistakable = route == Route::retpoline || route == Route::return_thunk;
  if (unmistakable || (route != Route::plain && function->address == address)) {
    callee.route = route;
    callee.through = thunk.through;
    callee.is_return = route == Route::return_thunk;
  }
  return callee;
}

void Reader::read_transfer(std::size_t index) {
  const Instruction& instruction = _body.code[index];
  const bool in_thunk = instruction.address < _thunk_end;
  if (instruction.op == Op::ret) {
    _body.returns.push_back({index, Route::plain, in_thunk});
    if (!in_thunk && is_disguised_jump(_body.code, index)) {
      _body.branches.push_back({index, Route::disguised});
    }
  } else if (is_popped_return(_body.code, index)) {
    _body.returns.push_back({index, Route::popped});
  } else if (instruction.is_indirect_branch() &&
             std::ranges::binary_search(_binary.patched_at_boot, instruction.address)) {
    ++_body.patched_branches;
    _body.has_calls = true;
  } else if (instruction.is_indirect_branch()) {
    _body.branches.push_back(
        {index, instruction.has_memory ? Route::memory : Route::plain, in_thunk});
    (instruction.is_call() ? _body.has_calls : _body.has_tail_calls) = true;
  } else if (!in_thunk && !read_inline_thunk(index)) {
    read_direct_branch(index);
  }
}

// Returns whether a thunk starts at this index.
bool Reader::read_inline_thunk(std::size_t index) {
  const Code code = _body.code;
  const bool in_plt = _body.function->owner == Owner::plt;
  if (!may_start_thunk(code, index) && (!in_plt || code[index].op != Op::call)) {
    return false;
  }
  const Thunk thunk = thunk_at(code[index].address);
  if (thunk.route == Route::plain) {
    return false;
  }
  _thunk_end = thunk.end;
  // gcc makes an indirect call by jumping over the thunk to a call of it, which is then the site.
  const auto after = std::ranges::lower_bound(code, thunk.end, {}, &Instruction::address);
  const bool is_called = std::any_of(
      after, after + std::min<std::ptrdiff_t>(2, code.end() - after), [&](const Instruction& one) {
        return one.op == Op::call && one.target == code[index].address;
      });
  const bool is_plt_header = in_plt && index == 0;
  if (!is_called && !is_plt_header) {
    (thunk.route == Route::return_thunk ? _body.returns : _body.branches)
        .push_back({index, thunk.route, false, thunk.through});
    _body.has_tail_calls |= thunk.route == Route::retpoline;
  }
  return true;
}

void Reader::read_direct_branch(std::size_t index) {
  const Instruction& branch = _body.code[index];
  const Function& function = *_body.function;
  const bool inside = branch.target - function.address < function.size;
  const bool to_plt_header = function.owner == Owner::plt && branch.target == function.address;
  if (inside && branch.op != Op::call && !to_plt_header) {
    return;
  }
  const Callee& callee = callee_at(branch.target);
  if (!callee.name.empty()) {
    _body.references.push_back({branch.address, callee.name, true});
  }
  if (callee.in_plt && !inside) {
    _body.plt_stubs.push_back(branch.target);
  }
  // A call of a function that consists of a return thunk is an ordinary call.
  if (callee.route != Route::plain &&
      (branch.op != Op::call || callee.route != Route::return_thunk)) {
    (callee.is_return ? _body.returns : _body.branches)
        .push_back({index, callee.route, false, callee.through});
  }
  _body.has_calls |= branch.op == Op::call && !names_tracing_hook(callee.name);
  _body.has_tail_calls |= branch.op != Op::call && !callee.is_return;
  _body.has_direct_tail_calls |= branch.op != Op::call;
}

} // namespace flagcost::binary::x86
