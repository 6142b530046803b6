#include "audit/check.hpp"

#include <algorithm>

namespace flagcost::audit {
namespace {

bool takes_address(const Instruction& instruction, const Binary& binary) {
  const bool moves = instruction.op == Op::mov || instruction.op == Op::push;
  if (instruction.has_immediate) {
    return moves && binary.fixed_addresses;
  }
  // In an object, a load from the GOT names the function itself.
  return instruction.op == Op::lea || (moves && !binary.is_linked());
}

void collect_taken_addresses(const Body& body, Tally& tally) {
  const Binary& binary = *body.binary;
  const Address low = binary.sections.front().address;
  const Address high = binary.sections.back().end();
  for (const Instruction& instruction : body.code) {
    const Address address = instruction.has_immediate ? static_cast<Address>(instruction.immediate)
                                                      : instruction.target;
    if (address - low < high - low && takes_address(instruction, binary)) {
      tally.defer({body.function, address});
    }
  }
}

// A switch jumps with `notrack`, and its table may lead to the start of a cold part. The entries
// around such a one lead into the middle of a function.
bool is_in_jump_table(const Survey& survey, std::size_t index) {
  const auto& pointers = survey.binary.pointers;
  return std::ranges::any_of(std::array{index - 1, index + 1}, [&](std::size_t other) {
    if (other >= pointers.size() ||
        pointers[other].place - pointers[index].place != 8 * (other - index)) {
      return false;
    }
    const Function* function = function_at(survey.functions, pointers[other].target);
    return function && function->address != pointers[other].target &&
           function->origin != Origin::plt;
  });
}

// The sites are the functions that can be called indirectly: exported, or with their address taken.
void judge_landing_pads(const Survey& survey, Tally& tally) {
  const Binary& binary = survey.binary;
  std::vector<Address> targets{binary.entry};
  for (const Place& place : tally.deferred()) {
    targets.push_back(place.address);
  }
  for (const Symbol& symbol : binary.symbols) {
    if (symbol.exported) {
      targets.push_back(symbol.address);
    }
  }
  for (std::size_t i = 0; i < binary.pointers.size(); ++i) {
    if (!binary.fixed_addresses || !is_in_jump_table(survey, i)) {
      targets.push_back(binary.pointers[i].target);
    }
  }
  std::ranges::sort(targets);
  for (const Function& function : survey.functions) {
    if (function.fragment || !std::ranges::binary_search(targets, function.address)) {
      continue;
    }
    if (survey.decoder.decode(binary.code_at(function.address), function.address).op == Op::endbr) {
      tally.protect(&function);
    } else {
      tally.miss({&function, function.address},
                 "can be called indirectly but has no endbr64; compile with -fcf-protection, under "
                 "-flto also when linking");
    }
  }
}

} // namespace

const Check checks::ibt{"ibt", collect_taken_addresses, judge_landing_pads};

} // namespace flagcost::audit
