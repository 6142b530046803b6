#pragma once

#include "audit/binary/arch/aarch64/instruction.hpp"
#include "audit/binary/architecture.hpp"
#include "audit/binary/flow/destinations.hpp"

#include <unordered_map>

namespace flagcost::binary::aarch64 {

// The bit of Image::features for branch target identification.
constexpr std::uint32_t bti_feature = 1;

// Adds the instructions to the neutral facts.
struct Body : binary::Body {
  std::vector<Instruction> code; // one for each word
  std::vector<Step> steps;
  // For a load with an index that a test has bounded, the number of values that it can have.
  std::map<Address, std::uint32_t> index_limits;

  std::span<const Step> steps_of(std::size_t index) const {
    const std::size_t end = index + 1 < code.size() ? code[index + 1].first_step : steps.size();
    return {steps.data() + code[index].first_step, steps.data() + end};
  }
  // The index of the instruction at this address. It is past the end if there is none.
  std::size_t index_of(Address address) const { return (address - function->address) / word_size; }
};

// The word of code at this address, or 0 if there is none.
Word word_at(const Binary& binary, Address address);
// Under -mharden-sls, a call through a register goes to a stub, `mov x16, xN; br x16`. This gives
// N if such a stub starts at the address.
std::optional<Register> register_of_stub(const Binary& binary, Address address);

class Reader final : public CodeReader {
public:
  explicit Reader(const Binary& binary) : _binary(binary) {}

  std::size_t padding_size(std::string_view bytes, Address address) override;
  std::size_t function_size(std::string_view bytes, Address address) override;
  bool has_transfer(std::string_view bytes, Address address) override;
  StartupCode find_startup_code() override;
  std::vector<AddressUse> addresses_used_by(const Function& function) override;
  bool only_returns(const Function& function) override;
  bool is_runtime_helper(const Function& function) override;
  const Body& read(const Function& function) override;
  std::string_view library_function_at(Address address) override;
  Flow follow_values(Address end) override;
  bool has_guarded_trap() override;

  Instruction instruction_at(Address address);

private:
  void decode_function(const Function& function);
  std::string_view name_of_callee(Address address);
  void read_transfer(std::size_t index);
  void read_formed_address(std::size_t index, Address address);
  void follow_indirect_branches();
  Range constructors_around(Address finalizer);

  const Binary& _binary;
  Body _body;
  std::vector<Step> _unused_steps;
  std::vector<std::pair<Address, Address>> _formed; // instructions, with the addresses they form
  std::vector<FormedAddress> _for_branches;         // those that may lead a branch to its target
  std::vector<IndirectBranch> _branches;
  std::unordered_map<Address, std::string_view> _callees;
};

// Finds the addresses that instructions form from a page and an offset, with those instructions.
// It also fills the body's `index_limits`.
void find_addresses(Body& body, std::vector<std::pair<Address, Address>>& formed);
// Derives the remaining neutral facts from a body's instructions.
void add_neutral_facts(Body& body);

} // namespace flagcost::binary::aarch64
