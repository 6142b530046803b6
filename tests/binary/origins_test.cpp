#include "audit/binary/flow/destinations.hpp"
#include "audit/binary/flow/origins.hpp"
#include "binary/toy_machine.hpp"
#include "helpers/helpers.hpp"

#include <random>

namespace flagcost::test::toy {
namespace {

using binary::copy_of;
using binary::Distance;
using binary::Origin;

// Where the value that `result` has at the last step comes from: "outside", or the index of a step.
std::string origins(const Steps& plain, Distance farthest = Distance::far,
                    const std::vector<Address>& stops = {}) {
  const Steps steps = program(plain);
  binary::OriginFinder finder(steps, convention, stops);
  Strings found =
      transformed(finder.find(copy_of(result), steps.size() - 1, farthest), [](const Origin& one) {
        return (one.step.kind == Step::Kind::exit ? "outside" : std::to_string(one.index)) +
               (one.distance == Distance::far ? " far" : "");
      });
  std::ranges::sort(found);
  return join(found, ", ");
}

Steps random_moves(std::mt19937& random) {
  constexpr std::size_t size = 20;
  const auto any = [&] { return std::array{result, saved, arg0}.at(random() % 3); };
  const auto slot = [&] { return static_cast<std::int64_t>(random() % 3) * 8; };
  Steps steps;
  while (steps.size() < size) {
    const std::array choices{set(any(), static_cast<std::int64_t>(at(steps.size()))),
                             copy(any(), any()),
                             store(any(), sp, slot()),
                             load(any(), sp, slot()),
                             combine(Step::Kind::choose, any(), any(), any()),
                             branch_to(random() % (size + 1))};
    steps.push_back(choices.at(random() % choices.size()));
  }
  steps.push_back(leave);
  return program(steps);
}

// Runs such a program along a random path. Each constant is the address of its step, so the result
// names its own origin. It is 0 if that lies outside.
Address result_of_one_run(const Steps& steps, std::mt19937& random) {
  std::array<Address, no_register + 1> registers{};
  std::map<std::int64_t, Address> slots;
  for (std::size_t index = 0; index + 1 < steps.size();) {
    const Step& step = steps[index++];
    if (step.kind == Step::Kind::constant) {
      registers[step.destination] = step.target();
    } else if (step.kind == Step::Kind::store) {
      slots[step.number] = registers[step.source];
    } else if (step.kind == Step::Kind::load) {
      registers[step.destination] = slots[step.number];
    } else if (step.kind == Step::Kind::branch) {
      index = random() % 4 != 0 ? index : (step.target() - at(0)) / 4;
    } else {
      const bool takes_index = step.kind == Step::Kind::choose && random() % 2 == 0;
      registers[step.destination] = registers[takes_index ? step.index : step.source];
    }
  }
  return registers[result];
}

constexpr Address other_function = 0x1080;
constexpr Address table_address = 0x2000;

// A function whose last step is an indirect branch through `result`, after find_destinations.
struct Branching {
  explicit Branching(const Steps& plain, const std::vector<binary::FormedAddress>& formed = {},
                     bool needs_pad = true) {
    static const std::string bytes(0x100, '\0');
    file.sections = {{".text", at(0), bytes}};
    file.data = {{".rodata", table_address, bytes.size(), bytes}};
    file.functions = {{at(0), 0x80}, {other_function, 0x80}};
    body.function = &file.functions.front();
    const Steps steps = program(plain);
    const bool is_call = steps.back().kind == Step::Kind::call;
    const std::vector<binary::IndirectBranch> branches{
        {steps.back().address, copy_of(result), is_call, needs_pad}};
    body.pointer_branches = {{steps.back().address, is_call}};
    const auto table_format = [](Address, Address) { return binary::JumpTable{.entry_size = 4}; };
    find_destinations({steps, convention, branches, formed, table_format}, body);
  }

  binary::Binary file;
  binary::Body body{&file};
  const binary::Destinations& found = body.destinations;
};

} // namespace

TEST_CASE("a value is followed back through copies and slots of the frame") {
  CHECK(origins({set(result, 1), set(saved, 2), copy(result, saved), leave}) == "1");
  CHECK(origins({copy(result, arg0), leave}) == "outside");
  CHECK(origins({set(saved, 1), add(result, saved, 4), leave}) == "1");
  CHECK(origins({store(arg0, arg1, 0), load(result, arg1, 0), leave}) == "1");
  // The slot stays the same while the stack pointer moves.
  CHECK(origins({set(arg0, 1), store(arg0, sp, 8), set(arg0, 2), add(sp, sp, -16),
                 store(arg0, sp, 8), load(result, sp, 24), leave}) == "0");
  CHECK(origins({set(saved, 1), copy(result, saved), leave}, Distance::far, {at(1)}) == "1");
}

TEST_CASE("each path gives its origin, and one through a call or a computed jump is far") {
  CHECK(origins({set(result, 1), branch_to(3), set(result, 2), leave}) == "0, 2");
  CHECK(origins({set(result, 1), jump_to(3), set(result, 2), leave}, Distance::near) == "0, 2");
  CHECK(origins({set(result, 1), call, leave}) == "1");
  const Steps over_call{set(saved, 1), call, copy(result, saved), leave};
  CHECK(origins(over_call) == "0 far");
  CHECK(origins(over_call, Distance::near) == "outside far");
  CHECK(origins({set(saved, 1), computed_jump, copy(result, saved), leave}) == "0 far");
}

TEST_CASE("the search ends on a loop that moves the stack pointer") {
  CHECK(contains(origins({add(sp, sp, -8), branch_to(0), load(result, sp, 0), leave}),
                 "outside far"));
}

TEST_CASE("the origins of a value include the one that it has in any run of a random program") {
  std::mt19937 random(1);
  std::size_t unique = 0;
  for (int round = 0; round < 500; ++round) {
    INFO("round " << round);
    const Steps steps = random_moves(random);
    std::set<Address> found;
    binary::OriginFinder finder(steps, convention, {});
    for (const Origin& origin : finder.find(copy_of(result), steps.size() - 1, Distance::near)) {
      found.insert(origin.step.address);
    }
    for (int run = 0; run < 10; ++run) {
      REQUIRE(found.contains(result_of_one_run(steps, random)));
    }
    unique += found.size() == 1 ? 1U : 0U;
  }
  CHECK(unique > 150);
}

TEST_CASE("a call through a register that holds an import is a call of that import") {
  const Branching one({load(saved, no_register, 0), call, copy(result, saved), computed_call},
                      {{.place = at(0), .name = "printf"}});
  REQUIRE(one.body.references.size() == 1);
  CHECK(one.body.name_used_at(at(3)) == "printf");
  CHECK(one.body.references[0].is_branch);
  CHECK_FALSE(one.body.references[0].is_one_of_several);
  CHECK(one.body.pointer_branches.empty());
  CHECK_FALSE(one.found.has_untraced_branch);

  const Branching two({set(result, 0), branch_to(3), set(result, 0), computed_call},
                      {{.place = at(0), .name = "strcpy"}, {.place = at(2), .name = "strcat"}});
  CHECK(names_of(two.body.references) == Strings{"strcat", "strcpy"});
  CHECK(std::ranges::all_of(two.body.references, &binary::SymbolUse::is_one_of_several));
  CHECK(two.body.pointer_branches.size() == 1);
}

TEST_CASE("a jump through a table of distances is a switch") {
  const Branching jump({set(saved, table_address), set(arg1, at(8)), load(result, saved, 0, arg0),
                        combine(Step::Kind::sum, result, result, arg1), computed_jump});
  REQUIRE(jump.found.tables.size() == 1);
  CHECK(jump.found.tables[0].jump == at(4));
  CHECK(jump.found.tables[0].address == table_address);
  CHECK(jump.found.tables[0].base == at(8));
  CHECK(jump.body.pointer_branches.empty());
  CHECK_FALSE(jump.found.unread_branch);
}

TEST_CASE("a jump to a constant takes a function's address, or lands inside its own") {
  CHECK(Branching({set(result, other_function), computed_jump}).body.taken_addresses ==
        std::vector{other_function});
  const Branching inside({set(saved, at(8)), add(result, saved, 4), computed_jump});
  REQUIRE(inside.found.landings.size() == 1);
  CHECK(inside.found.landings[0].address == at(9));
  CHECK(inside.found.landings[0].branch == at(2));
}

TEST_CASE("a target that is loaded is a pointer, and one that is computed is not understood") {
  const Branching loaded({load(result, arg0, 0), computed_jump});
  CHECK(loaded.found.has_pointer_jump);
  CHECK_FALSE(loaded.found.unread_branch);
  CHECK(loaded.body.pointer_branches.size() == 1);

  const Steps computed{set(saved, at(8)), combine(Step::Kind::sum, result, saved, arg0),
                       computed_jump};
  CHECK(Branching(computed).found.unread_branch == at(2));
  const Branching needs_no_pad(computed, {}, false);
  CHECK_FALSE(needs_no_pad.found.unread_branch);
  CHECK(needs_no_pad.found.has_untraced_branch);
}

} // namespace flagcost::test::toy
