#include "audit/binary/arch/aarch64/reader.hpp"

#include "audit/binary/flow/origins.hpp"

#include <cstring>

namespace flagcost::binary::aarch64 {
namespace {

constexpr Registers range_of(Register first, unsigned count) {
  return ((Registers{1} << count) - 1) << first;
}

// x8 points to the place for a large result.
constexpr CallingConvention convention{.stack_pointer = stack_pointer,
                                       .frame_pointer = frame_pointer,
                                       .result = 0,
                                       .first_arguments = {0, 1, 2, 3},
                                       .arguments = range_of(0, 9) | range_of(first_vector, 8),
                                       .caller_saved = range_of(0, 19) | only(link_register) |
                                                       range_of(first_vector, 8),
                                       .passes_copies = true};

Word first_word(std::string_view bytes) {
  Word word = 0;
  if (bytes.size() >= word_size) {
    std::memcpy(&word, bytes.data(), word_size);
  }
  return word;
}

// The entry is loaded by ldrb, ldrh or ldr, and added by an add that may extend and shift it.
std::optional<JumpTable> table_format(const Body& body, Address load, Address sum) {
  const Word loads = word_at(*body.binary, load);
  const Word adds = word_at(*body.binary, sum);
  const bool extends = bits(adds, 21, 1) != 0;
  if (bits(adds, 24, 8) != 0x8b || bits(loads, 30, 2) == 3) {
    return std::nullopt;
  }
  const auto limit = body.index_limits.find(load);
  return JumpTable{.entries = limit == body.index_limits.end() ? 0 : limit->second,
                   .entry_size = static_cast<std::uint8_t>(1U << bits(loads, 30, 2)),
                   .shift = static_cast<std::uint8_t>(bits(adds, 10, 3)),
                   .is_signed = bits(loads, 23, 1) != 0 || (extends && bits(adds, 15, 1) != 0)};
}

} // namespace

Word word_at(const Binary& binary, Address address) {
  return first_word(binary.code_at(address));
}

std::optional<Register> register_of_stub(const Binary& binary, Address address) {
  constexpr Word moves_to_x16 = 0xaa00'03f0; // with the source left out
  const Word first = word_at(binary, address);
  if ((first & 0xffe0'ffff) != moves_to_x16 ||
      word_at(binary, address + word_size) != jumps_through_x16) {
    return std::nullopt;
  }
  return static_cast<Register>(bits(first, 16, 5));
}

Instruction Reader::instruction_at(Address address) {
  _unused_steps.clear();
  return decode(word_at(_binary, address), address, _unused_steps);
}

std::size_t Reader::padding_size(std::string_view bytes, Address address) {
  if (address % word_size != 0 || bytes.size() < word_size) {
    return std::min(word_size - address % word_size, bytes.size());
  }
  const Word word = first_word(bytes);
  constexpr Word lld_filler = 0xd4d4'd4d4;
  return word == 0 || word == nop || word == lld_filler || _binary.is_marked_as_data(address)
             ? word_size
             : 0;
}

// A function ends where the flow first ends and no branch leads further. A barrier that follows
// there belongs to it.
std::size_t Reader::function_size(std::string_view bytes, Address address) {
  constexpr std::uint64_t nearby = 256; // a longer jump may be a tail call
  Address reached = address;
  std::size_t offset = 0;
  while (offset + word_size <= bytes.size() &&
         (offset == 0 || !_binary.is_marked_as_data(address + offset))) {
    const Instruction one = instruction_at(address + offset);
    offset += word_size;
    const bool is_local =
        one.op == Op::conditional_jump || (one.op == Op::jump && one.target - one.address < nearby);
    if (is_local && one.target - address < bytes.size()) {
      reached = std::max(reached, one.target);
    }
    if (one.ends_flow() && address + offset > reached) {
      break;
    }
  }
  for (const Word barrier : {dsb_sy, isb, sb}) {
    offset += first_word(bytes.substr(offset)) == barrier ? word_size : 0;
  }
  return std::clamp<std::size_t>(offset, 1, bytes.size());
}

bool Reader::has_transfer(std::string_view bytes, Address address) {
  for (std::size_t offset = 0; offset + word_size <= bytes.size(); offset += word_size) {
    if (instruction_at(address + offset).op <= Op::ret) {
      return true;
    }
  }
  return false;
}

// Data lies between mapping symbols. A stripped file has lost those, but its loads show where its
// literals are.
void Reader::decode_function(const Function& function) {
  const std::string_view bytes = _binary.code_at(function.address).substr(0, function.size);
  _body = {{&_binary, &function, this}, std::move(_body.code), std::move(_body.steps)};
  _body.code.clear();
  _body.steps.clear();
  const bool has_marks = _binary.has_data_marks_in({function.address, function.end()});
  std::vector<Range> literals;
  for (std::size_t offset = 0; offset + word_size <= bytes.size(); offset += word_size) {
    const Address address = function.address + offset;
    const bool is_data = (has_marks && _binary.is_marked_as_data(address)) ||
                         (!literals.empty() && std::ranges::any_of(literals, [&](const Range& one) {
                           return one.holds(address);
                         }));
    Instruction& one = _body.code.emplace_back(
        decode(is_data ? 0 : first_word(bytes.substr(offset)), address, _body.steps));
    constexpr std::size_t most_literals = 64;
    if (is_data) {
      one.op = Op::data;
    } else if (one.op == Op::literal && one.target > address && one.target < function.end() &&
               literals.size() < most_literals) {
      literals.push_back({one.target, one.target + _body.steps.back().size});
    }
  }
  _formed.clear();
  find_addresses(_body, _formed);
}

// A stub of the PLT is `[bti c;] adrp x16; ldr x17, [x16, slot]; ...; br x17`.
std::string_view Reader::name_of_callee(Address address) {
  const auto [entry, is_new] = _callees.try_emplace(address);
  if (!is_new) {
    return entry->second;
  }
  const Function* function = _binary.function_at(address);
  if (!function) {
    return entry->second = _binary.import_at(address);
  }
  if (function->owner != Owner::plt) {
    return entry->second = function->address == address ? function->name : "";
  }
  const Instruction page =
      instruction_at(address + (word_at(_binary, address) == bti_c ? word_size : 0));
  const Address slot =
      page.target + Address{bits(word_at(_binary, page.address + word_size), 10, 12)} * 8;
  return entry->second = page.op == Op::page ? _binary.import_at(slot) : "";
}

void Reader::read_transfer(std::size_t index) {
  const Instruction& one = _body.code[index];
  const bool leaves = one.op == Op::call || _body.index_of(one.target) >= _body.code.size();
  const auto add_pointer_branch = [&] {
    _body.pointer_branches.push_back(
        {one.address, one.is_call(), index > 0 && is_kcfi_trap(_body.code[index - 1].word)});
  };
  if (one.op == Op::ret) {
    _body.own_returns.push_back({one.address});
  } else if (one.is_direct_branch() && leaves) {
    if (const std::string_view name = name_of_callee(one.target); !name.empty()) {
      _body.references.push_back({one.address, name, true});
      _body.steps[one.first_step].source =
          one.is_call() && returns_first_argument(name) ? 0 : no_register;
    }
    (one.is_call() ? _body.has_calls : _body.has_tail_calls) = true;
    _body.has_direct_tail_calls |= !one.is_call();
    // A call of such a stub counts as a call through its register, so that the target is found. It
    // needs no pad itself, as the stub's own jump is checked.
    if (const auto held = one.is_call() ? register_of_stub(_binary, one.target) : std::nullopt) {
      _branches.push_back({one.address, copy_of(*held), true, false});
      add_pointer_branch();
    }
  } else if (!one.is_direct_branch()) {
    _branches.push_back({one.address, copy_of(_body.steps_of(index).back().source), one.is_call()});
    add_pointer_branch();
  }
}

std::string_view Reader::library_function_at(Address address) {
  const Function* function = _binary.function_at(address);
  return function && function->owner == Owner::program ? "" : name_of_callee(address);
}

void Reader::read_formed_address(std::size_t index, Address address) {
  const Instruction& one = _body.code[index];
  const Step& step = _body.steps_of(index).back();
  std::string_view name = _binary.import_at(address);
  // Assembly and gcc's large code model load addresses from a pool amid the code.
  const std::string_view pool = step.kind == Step::Kind::load && step.size == sizeof address &&
                                        name.empty() && _binary.fixed_addresses
                                    ? _binary.code_at(address)
                                    : "";
  if (pool.size() >= sizeof address) {
    std::memcpy(&address, pool.data(), sizeof address);
    name = _binary.import_at(address);
  } else if (step.kind >= Step::Kind::load) {
    address = 0;
  }
  const Function* target = _binary.function_at(address);
  if (target && (target == _body.function || target->address == address)) {
    _body.taken_addresses.push_back(address);
  }
  if (target && name.empty()) {
    name = library_function_at(address);
  }
  if (!name.empty()) {
    _body.references.push_back({one.address, name});
  }
  if (target || !name.empty() || !pool.empty()) {
    _for_branches.push_back({one.address, target || name.empty() ? address : 0, name});
  }
}

void Reader::follow_indirect_branches() {
  find_destinations({_body.steps, convention, _branches, _for_branches,
                     std::bind_front(table_format, std::cref(_body))},
                    _body);
  const Destinations& found = _body.destinations;
  for (const IndirectBranch& branch : _branches) {
    _body.has_calls |= branch.is_call;
    _body.has_tail_calls |=
        !branch.is_call && !find_by(found.tables, branch.address, &JumpTable::jump);
  }
  if (!found.has_pointer_jump || found.unread_branch) {
    return;
  }
  // An adr into its own function takes the address of a label, unless that is the base of a table.
  for (const Instruction& one : _body.code) {
    const std::size_t label = _body.index_of(one.target);
    if (one.op == Op::address && label < _body.code.size() && _body.code[label].op != Op::data &&
        !find_by(found.tables, one.target, &JumpTable::base)) {
      _body.taken_addresses.push_back(one.target);
    }
  }
}

const Body& Reader::read(const Function& function) {
  decode_function(function);
  _for_branches.clear();
  _branches.clear();
  auto formed = _formed.begin();
  for (std::size_t index = 0; index < _body.code.size(); ++index) {
    const Instruction& one = _body.code[index];
    if (one.op <= Op::ret) {
      read_transfer(index);
    } else if (one.op == Op::undecoded) {
      _body.add_undecoded(one.address, word_size);
    } else if (one.op == Op::literal) {
      read_formed_address(index, one.target);
    }
    for (; formed != _formed.end() && formed->first == one.address; ++formed) {
      read_formed_address(index, formed->second);
    }
  }
  add_neutral_facts(_body);
  if (!_branches.empty() || _body.takes_own_label()) {
    follow_indirect_branches();
  }
  return _body;
}

Flow Reader::follow_values(Address end) {
  const auto last = std::ranges::lower_bound(_body.steps, end, {}, &Step::address);
  return follow({_body.steps.begin(), last}, convention,
                last == _body.steps.end() ? Extent::whole : Extent::start);
}

bool Reader::has_guarded_trap() {
  return std::ranges::any_of(_body.code, [&](const Instruction& one) {
    return one.op == Op::conditional_jump &&
           (instruction_at(one.target).op == Op::trap ||
            instruction_at(one.address + word_size).op == Op::trap);
  });
}

std::vector<AddressUse> Reader::addresses_used_by(const Function& function) {
  decode_function(function);
  std::vector<AddressUse> uses;
  for (const Instruction& one : _body.code) {
    if (one.is_direct_branch()) {
      uses.push_back({one.target, AddressUse::Kind::branch});
    }
  }
  for (const auto& [place, address] : _formed) {
    uses.push_back({address, AddressUse::Kind::relative});
  }
  return uses;
}

} // namespace flagcost::binary::aarch64
