#include "audit/binary/arch/x86/reader.hpp"

#include <utility>

// Finds the addresses of code that a function forms, and the indirect branches that may use them.
namespace flagcost::binary::x86 {
namespace {

// Only the large code model spends ten bytes on moving a number that would fit in four.
bool is_large_model_move(const Instruction& one) {
  return one.size == 10 && one.op == Op::mov && one.has_immediate && !one.has_memory &&
         std::in_range<std::int32_t>(one.immediate);
}

// Its immediate, or else the address that it names relative to rip.
Address value_in(const Instruction& one) {
  return one.base == Reg::rip && !one.has_immediate ? one.target
                                                    : static_cast<Address>(one.immediate);
}

bool takes_address(const Instruction& one, const Binary& binary) {
  const bool moves = one.op == Op::mov || one.op == Op::push;
  // In an object, a load from the GOT names the function itself.
  return one.has_immediate ? moves && binary.fixed_addresses
                           : one.op == Op::lea || (moves && !binary.is_linked());
}

// The prefix notrack lets a branch go where there is no landing pad.
bool is_tracked(const Instruction& branch, const Binary& binary) {
  const std::string_view bytes = binary.code_at(branch.address).substr(0, branch.size);
  constexpr char notrack = 0x3e;
  return bytes.find(notrack) >= bytes.find('\xff');
}

} // namespace

std::string_view Reader::library_function_at(Address address) {
  const Function* function = _binary.function_at(address);
  return function && function->owner == Owner::program ? "" : callee_at(address).name;
}

void Reader::add_formed_address(const Instruction& one, Address address, bool is_offset) {
  const bool is_code = _binary.section_at(address) != nullptr;
  const std::string_view name = is_code ? library_function_at(address) : _binary.import_at(address);
  // Sanitizers take the address of the next instruction only to report where they are.
  if (is_code && address != one.address + one.size) {
    _body.taken_addresses.push_back(address);
  }
  if (!name.empty()) {
    _body.references.push_back({one.address, name});
  }
  if (is_code || !name.empty()) {
    _formed.push_back({one.address, is_code ? address : 0, name, is_offset});
  }
}

// gcc sends a branch through memory to a thunk by pushing its target. To make a call of that, it
// jumps over the push and the thunk, and calls the push.
void Reader::find_pushed_targets() {
  const Code code = _body.code;
  for (SymbolUse& use : _body.references) {
    if (use.is_branch) {
      continue;
    }
    const auto index = static_cast<std::size_t>(
        std::ranges::lower_bound(code, use.address, {}, &Instruction::address) - code.begin());
    const Instruction& next = at(code, index + 1);
    if (code[index].op != Op::push || !next.is_direct_branch() ||
        (!may_start_thunk(code, index + 1) && callee_at(next.target).route == Route::plain)) {
      continue;
    }
    constexpr std::size_t longest_thunk = 16;
    const Code after = code.subspan(index, std::min(longest_thunk, code.size() - index));
    const auto call = std::ranges::find_if(after, [&](const Instruction& one) {
      return one.op == Op::call && one.target == use.address;
    });
    use = {call == after.end() ? next.address : call->address, use.name, true};
  }
}

void Reader::find_formed_addresses() {
  _formed.clear();
  for (const SymbolUse& use : _body.references) {
    if (!use.is_branch) {
      _formed.push_back({.place = use.address, .name = use.name});
    }
  }
  // An object's imports lie after its code.
  const Range named{_binary.sections.front().address,
                    _binary.is_linked() ? _binary.sections.back().end() : INT32_MAX};
  bool is_large = false;
  for (const Instruction& one : _body.code) {
    const Address value = value_in(one);
    if (is_large_model_move(one)) {
      is_large = true;
      // In an object, the GOT is at 0, so an offset cannot be told from an address.
      const Function* function = _binary.function_at(value);
      const bool is_address = function && _binary.fixed_addresses &&
                              (_binary.is_linked() || function->address != value);
      add_formed_address(one, is_address ? value : _binary.got + value, !is_address);
    } else if (named.holds(value) && takes_address(one, _binary) &&
               (one.has_immediate || _binary.section_at(value))) {
      add_formed_address(one, value, false);
    }
  }
  // The large model finds the GOT from the address of an instruction, to which nothing jumps.
  if (is_large) {
    const Range inside{_body.function->address + 1, _body.function->end()};
    std::erase_if(_body.taken_addresses, [&](Address address) { return inside.holds(address); });
  }
  std::ranges::sort(_formed, {}, &FormedAddress::place);
  std::ranges::sort(_body.references, {},
                    [](const SymbolUse& use) { return std::pair(use.address, use.name); });
}

void Reader::follow_indirect_branches() {
  find_pushed_targets();
  find_formed_addresses();
  std::vector<IndirectBranch> branches;
  const bool has_offsets = std::ranges::any_of(_formed, &FormedAddress::is_offset);
  for (const Transfer& branch : _body.branches) {
    const Instruction& one = _body.code[branch.index];
    if (branch.in_thunk || branch.route == Route::disguised ||
        (one.base == Reg::rip && !_binary.import_at(one.target).empty())) {
      continue;
    }
    // A retpoline ends in a return, which needs no pad.
    const bool needs_pad = branch.is_instruction() ? is_tracked(one, _binary)
                                                   : branch.route == Route::lfence_thunk ||
                                                         branch.route == Route::bare_thunk;
    _body.has_untracked_jump |= branch.is_instruction() && !needs_pad;
    const bool may_be_spilled = !_formed.empty() && (one.base == Reg::rsp || one.base == Reg::rbp);
    // Most branches through memory are virtual calls, and following values takes time.
    if (one.base == Reg::rip || (one.has_memory && !has_offsets && !may_be_spilled)) {
      _body.destinations.has_pointer_jump |= needs_pad && !one.is_call();
    } else if (needs_pad || !_formed.empty()) {
      branches.push_back({one.address, target_of(one, branch.through), one.is_call(), needs_pad});
    }
  }
  if ((branches.empty() && !_body.takes_own_label()) || _body.function->owner == Owner::plt) {
    return;
  }
  // A table holds distances of four bytes, which movslq loads.
  const auto table_format = [&](Address load, Address /*sum*/) -> std::optional<JumpTable> {
    if (find_sorted(_body.code, load, &Instruction::address)->effect != Step::Kind::scale) {
      return std::nullopt;
    }
    return JumpTable{.entry_size = 4, .is_signed = true};
  };
  translate_to_steps(_body.function->end());
  find_destinations({_steps, convention, branches, _formed, table_format}, _body);
}

} // namespace flagcost::binary::x86
