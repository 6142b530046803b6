#include "audit/binary/arch/x86/reader.hpp"

namespace flagcost::binary::x86 {

Code Reader::decode(const Function& function) {
  const std::string_view bytes = _binary.code_at(function.address).substr(0, function.size);
  std::vector<Instruction>& code = _body.code;
  code.clear();
  for (std::size_t offset = 0; offset < bytes.size();) {
    offset += _decoder.decode(bytes.substr(offset), function.address + offset, code.emplace_back());
  }
  return code;
}

std::size_t Reader::padding_size(std::string_view bytes, Address address) {
  // Linkers fill with zeros too, which could decode as instructions.
  if (const std::size_t zeros = std::min(bytes.find_first_not_of('\0'), bytes.size());
      zeros >= std::min<std::size_t>(bytes.size(), 2)) {
    return zeros;
  }
  const Instruction first = _decoder.decode(bytes, address);
  return first.op == Op::nop || first.op == Op::int3 ? first.size : 0;
}

bool Reader::has_transfer(std::string_view bytes, Address address) {
  for (Instruction one{.size = 0}; !bytes.empty(); bytes.remove_prefix(one.size)) {
    one = _decoder.decode(bytes, address);
    if (one.is_transfer()) {
      return true;
    }
  }
  return false;
}

// Nearly all functions of the kernel start with a call of __fentry__, after any landing pad.
bool Reader::starts_traced_function(const Instruction& instruction) {
  const Instruction call =
      instruction.op == Op::endbr ? instruction_at(instruction.end()) : instruction;
  return call.op == Op::call &&
         std::ranges::count(_binary.symbols_at(call.target), "__fentry__", &Symbol::name) > 0;
}

// A function ends where the flow first ends and no branch leads further. An int3 that follows there
// belongs to it.
std::size_t Reader::function_size(std::string_view bytes, Address address) {
  constexpr std::size_t landing_pad_size = 4;
  Address reached = address;
  std::size_t offset = 0;
  while (offset < bytes.size()) {
    const Instruction one = _decoder.decode(bytes.substr(offset), address + offset);
    if (_binary.is_kernel && offset > landing_pad_size && starts_traced_function(one)) {
      break;
    }
    offset += one.size;
    const bool calls_into_thunk = one.op == Op::call && one.target - one.end() < 32 &&
                                  thunk_at(one.address).route != Route::plain;
    const bool is_local = one.op == Op::conditional_jump || (one.op == Op::jump && one.size == 2);
    if (calls_into_thunk || (is_local && one.target - address < bytes.size())) {
      reached = std::max(reached, one.target);
    }
    if (one.ends_flow() && one.end() > reached) {
      return offset + (_decoder.decode(bytes.substr(offset, 1), 0).op == Op::int3 ? 1 : 0);
    }
  }
  return offset;
}

bool Reader::has_guarded_trap() {
  return std::ranges::any_of(_body.code, [&](const Instruction& one) {
    return one.op == Op::conditional_jump &&
           (instruction_at(one.target).op == Op::halt || instruction_at(one.end()).op == Op::halt);
  });
}

std::vector<AddressUse> Reader::addresses_used_by(const Function& function) {
  using enum AddressUse::Kind;
  std::vector<AddressUse> uses;
  for (const Instruction& one : decode(function)) {
    if (one.target != 0) {
      uses.push_back({one.target, one.is_direct_branch() ? branch : relative});
    }
    for (const std::int64_t number : {one.immediate, std::int64_t{one.displacement}}) {
      if (number != 0 && _binary.fixed_addresses) {
        uses.push_back({static_cast<Address>(number), constant});
      }
    }
  }
  return uses;
}

} // namespace flagcost::binary::x86
