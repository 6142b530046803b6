#include "audit/binary/arch/aarch64/reader.hpp"

// Recognises the start-up code and libgcc's helpers by their instructions, since stripped files do
// not name them.
namespace flagcost::binary::aarch64 {
namespace {

constexpr std::uint64_t longest_startup = 128;
constexpr Word clears_frame_pointer = 0xd280'001d;
constexpr Word clears_link_register = 0xd280'001e;

Address after_landing_pad(const Binary& binary, Address address) {
  const Word word = word_at(binary, address);
  return address + (word == bti_c || word == nop ? word_size : 0);
}

// The address itself, or that of the code to which the pointer at this address leads.
Address through_pointer(const Binary& binary, Address address) {
  const auto slot = std::ranges::find(binary.pointers, address, &Pointer::place);
  return slot == binary.pointers.end() ? address : slot->target;
}

} // namespace

// crtbegin.o is four functions in a row. The third is a finalizer, which calls the first; the
// fourth is an initializer, which jumps to the second.
Range Reader::constructors_around(Address finalizer) {
  const auto initializer = std::ranges::upper_bound(_binary.initializers, finalizer);
  if (initializer == _binary.initializers.end() || *initializer - finalizer > longest_startup) {
    return {};
  }
  const Function* fourth = _binary.function_at(*initializer);
  const auto uses = fourth ? addresses_used_by(*fourth) : std::vector<AddressUse>();
  for (Address address = finalizer; address < *initializer; address += word_size) {
    const Instruction call = instruction_at(address);
    const auto is_second = [&](const AddressUse& use) {
      return Range{call.target, finalizer}.holds(use.address);
    };
    if (call.op == Op::call && finalizer - call.target <= 2 * longest_startup &&
        _binary.section_at(call.target) == _binary.section_at(finalizer) &&
        std::ranges::any_of(uses, is_second)) {
      return {call.target, fourth->end()};
    }
  }
  return {};
}

StartupCode Reader::find_startup_code() {
  StartupCode startup;
  for (const Address finalizer : _binary.finalizers) {
    if (startup.constructors.end == 0) {
      startup.constructors = constructors_around(finalizer);
    }
  }
  // _start passes main to libc, perhaps by way of a jump at its own end.
  const Address first = after_landing_pad(_binary, _binary.entry);
  const Function* entry = _binary.function_at(_binary.entry);
  if (!entry || word_at(_binary, first) != clears_frame_pointer ||
      word_at(_binary, first + word_size) != clears_link_register) {
    return startup;
  }
  startup.entry = {entry->address, entry->end()};
  for (const AddressUse& use : addresses_used_by(*entry)) {
    Address& found = use.kind == AddressUse::Kind::branch ? startup.libc_start : startup.main;
    found = found == 0 ? through_pointer(_binary, use.address) : found;
  }
  if (startup.entry.holds(startup.main)) {
    startup.main = instruction_at(after_landing_pad(_binary, startup.main)).target;
  }
  return startup;
}

bool Reader::only_returns(const Function& function) {
  return instruction_at(after_landing_pad(_binary, function.address)).op == Op::ret;
}

bool Reader::is_runtime_helper(const Function& function) {
  constexpr std::uint64_t longest_helper = 96;
  if (function.size > longest_helper) {
    return false;
  }
  // An atomic operation first asks whether the processor has an instruction for it: adrp x16;
  // ldrb w16, [x16, flag]; cbz w16.
  const Address start = after_landing_pad(_binary, function.address);
  if ((word_at(_binary, start + word_size) & 0xffc0'03ff) == 0x3940'0210 &&
      (word_at(_binary, start + 2 * word_size) & 0xff00'001f) == 0x3400'0010) {
    return true;
  }
  // A constructor takes such a flag from one bit of the capabilities: mov x0, AT_HWCAP or
  // AT_HWCAP2; bl; ubfx of x0 or w0. crti.o's call_weak_fn starts the profiler if there is one:
  // adrp x0; ldr x0; cbz x0; b or nop; ret.
  const auto asks_for_capabilities = [](Word word) {
    return word == 0xd280'0200 || word == 0xd280'0340;
  };
  const auto takes_one_bit = [](Word word) {
    return (word & 0x7f80'03ffU) == 0x5300'0000 && ((word >> 16U) & 63U) == ((word >> 10U) & 63U);
  };
  constexpr Word skips_one_if_null = 0xb400'0040;
  const Body& body = read(function);
  const bool sets_flag =
      std::ranges::binary_search(_binary.initializers, function.address) &&
      std::ranges::any_of(body.code, asks_for_capabilities, &Instruction::word) &&
      std::ranges::any_of(body.code, takes_one_bit, &Instruction::word);
  const bool starts_profiler = !function.has_unwind_record && body.code.size() == 5 &&
                               body.code[0].op == Op::page &&
                               body.code[2].word == skips_one_if_null;
  constexpr std::uint64_t longest_wrapper = 24;
  return sets_flag || starts_profiler ||
         (function.size <= longest_wrapper && !body.has_calls && !body.references.empty() &&
          names_handler_registry(body.references.back().name) &&
          std::ranges::count(body.steps, 0, &Step::destination) == 0);
}

} // namespace flagcost::binary::aarch64
