#include "audit/binary/arch/aarch64/instruction.hpp"
#include "base/support/pattern.hpp"
#include "helpers/helpers.hpp"

#include <random>

namespace flagcost::test {
namespace {

namespace arm = binary::aarch64;

arm::Op operation_named(const std::string& name) {
  const std::vector<std::pair<Strings, arm::Op>> names{
      {{"bl"}, arm::Op::call},
      {{"b"}, arm::Op::jump},
      {{"cbz", "cbnz", "tbz", "tbnz"}, arm::Op::conditional_jump},
      {{"blr", "blraa", "blrab", "blraaz", "blrabz"}, arm::Op::indirect_call},
      {{"br", "braa", "brab", "braaz", "brabz"}, arm::Op::indirect_jump},
      {{"ret", "retaa", "retab"}, arm::Op::ret},
      {{"adr"}, arm::Op::address},
      {{"adrp"}, arm::Op::page}};
  for (const auto& [mnemonics, op] : names) {
    if (contains(mnemonics, name)) {
      return op;
    }
  }
  return name.starts_with("b.") || name.starts_with("bc.") ? arm::Op::conditional_jump
                                                           : arm::Op::other;
}

void check_against(const arm::Instruction& one, const std::vector<binary::Step>& steps,
                   const std::string& name, const std::string& operands) {
  REQUIRE(one.op != arm::Op::undecoded);
  const bool is_named =
      one.op <= arm::Op::ret || one.op == arm::Op::address || one.op == arm::Op::page;
  REQUIRE((is_named ? one.op : arm::Op::other) == operation_named(name));
  if (one.target != 0) {
    REQUIRE(contains(operands, fmt::format("{:#x}", one.target)));
  }
  static const Pattern writes_first(
      R"(^(add|sub|mov|and|orr|eor|ldr|ldp|ldur|ldrb|ldrsw|csel|madd|lsl|fmov|umov|fcvtzs) [wx]\d+,)");
  if (writes_first.find(name + " " + operands, 0)) {
    REQUIRE(std::ranges::count(steps, std::stoi(operands.substr(1)), &binary::Step::destination) >
            0);
  }
  static const Pattern is_plain_access(
      R"(^(ldr|str|ldp|stp|ldur|stur|strh) [wxqd]\d.*\[\w+, #-?\d+\]$)");
  if (is_plain_access.find(name + " " + operands, 0)) {
    REQUIRE(steps.front().number == std::stoi(operands.substr(operands.rfind('#') + 1)));
  }
  static const Pattern is_mask(R"(^and x\d+, x\d+, #0x)");
  if (is_mask.find(name + " " + operands, 0)) {
    REQUIRE(operands.ends_with(fmt::format("#{:#x}", steps.front().target())));
  }
}

} // namespace

TEST_CASE("random words of AArch64 decode as objdump shows them") {
  std::mt19937 random(1);
  std::vector<arm::Word> words(60'000);
  for (std::size_t index = 0; arm::Word & word : words) {
    // Branches through a register are too rare to be drawn by chance.
    word = static_cast<arm::Word>(++index % 20 == 0 ? (random() & 0x0160'0fe0) | 0xd61f'0000 |
                                                          (index % 40 == 0 ? 31 : 0)
                                                    : random());
  }
  const TemporaryFolder folder;
  write_file(folder / "words",
             {reinterpret_cast<const char*>(words.data()), words.size() * arm::word_size});
  std::size_t compared = 0;
  for (const std::string& line : lines(must_run(
           folder.path(),
           "aarch64-linux-gnu-objdump -D -z -b binary -m aarch64 --no-show-raw-insn words"))) {
    const Strings fields = split(line + "\t", '\t');
    if (fields.size() < 3 || !fields[0].ends_with(':') || fields[1] == ".inst" ||
        fields[2].starts_with('z')) {
      continue;
    }
    INFO(line);
    const binary::Address address = std::stoul(fields[0], nullptr, 16);
    std::vector<binary::Step> steps;
    const arm::Instruction one = arm::decode(words.at(address / arm::word_size), address, steps);
    check_against(one, steps, fields[1], fields[2]);
    ++compared;
  }
  CHECK(compared > words.size() / 4);
}

} // namespace flagcost::test
