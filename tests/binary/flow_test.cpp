#include "audit/binary/flow/flow.hpp"
#include "binary/toy_machine.hpp"
#include "helpers/helpers.hpp"

#include <random>

namespace flagcost::test::toy {
namespace {

using binary::Argument;

binary::Flow flow_of(const Steps& steps, binary::Extent extent = binary::Extent::whole) {
  return follow(program(steps), convention, extent);
}

// The first arguments of the last call. A number stands for a constant.
std::string arguments(const Steps& steps, std::size_t count = 1) {
  const binary::Flow flow = flow_of(steps);
  REQUIRE(!flow.calls.empty());
  const auto text_of = [](const Argument& one) {
    const auto value = static_cast<std::int64_t>(one.value);
    const Strings names{"unknown",
                        one.is_parameter ? "parameter" : "unbounded",
                        "tested",
                        std::to_string(value),
                        "constants",
                        "difference",
                        fmt::format("frame{:+}", value),
                        "in-frame"};
    return names.at(static_cast<std::size_t>(one.kind));
  };
  return join(transformed(std::span(flow.calls.back().arguments).first(count), text_of), " ");
}

// Those of a function with a frame of 64 bytes, such as "passed -48".
std::string exposures(Steps steps) {
  steps.insert(steps.begin(), add(sp, sp, -64));
  const auto text_of = [](const binary::Exposure& one) {
    constexpr std::array kinds{"passed", "stored", "indexed", "chosen"};
    return fmt::format("{} {}{}{}", kinds.at(static_cast<std::size_t>(one.kind)), one.offset,
                       one.may_be_parameter ? " parameter" : "",
                       one.may_be_scratch ? " scratch" : "");
  };
  return join(distinct(transformed(flow_of(steps).exposures, text_of)), ", ");
}

Steps random_arithmetic(std::mt19937& random) {
  constexpr std::size_t size = 24;
  const auto any = [&] { return std::array{result, saved, arg0, arg1, arg2}.at(random() % 5); };
  const auto small = [&] { return static_cast<std::int64_t>(random() % 4) * 8; };
  Steps steps{add(sp, sp, -64)};
  while (steps.size() < size) {
    const std::array choices{set(any(), small()),
                             add(any(), any(), small()),
                             add(any(), sp, small()),
                             combine(Step::Kind::sum, any(), any(), any()),
                             combine(Step::Kind::choose, any(), any(), any()),
                             branch_to(1 + random() % size),
                             call};
    steps.push_back(choices.at(random() % choices.size()));
  }
  steps.push_back(leave);
  return program(steps);
}

// Runs such a program along a random path, and checks what was said about each call on the way.
// Returns the number of arguments whose exact value was foreseen.
int check_one_run(const Steps& steps, const binary::Flow& flow, std::mt19937& random) {
  constexpr Address entry_sp = 0x7ffc'0000'0000;
  struct Content {
    Address value = 0;
    bool is_from_sp = false; // by copies and by adding constants
  };
  std::array<Content, no_register + 1> registers{};
  std::ranges::generate(registers, [&] { return Content{random()}; });
  registers[sp] = {entry_sp, true};
  int exact = 0;
  for (std::size_t index = 0, left = 100; left > 0 && index + 1 < steps.size(); --left) {
    const Step& step = steps[index++];
    const Content source = registers[step.source];
    Content& destination = registers[step.destination];
    if (step.kind == Step::Kind::constant) {
      destination = {step.target()};
    } else if (step.kind == Step::Kind::add) {
      destination = {source.value + step.target(), source.is_from_sp};
    } else if (step.kind == Step::Kind::sum) {
      destination = {source.value + registers[step.index].value};
    } else if (step.kind == Step::Kind::choose) {
      destination = random() % 2 == 0 ? source : registers[step.index];
    } else if (step.kind == Step::Kind::branch) {
      index = random() % 2 == 0 ? index : (step.target() - at(0)) / 4;
    } else {
      for (Register number = arg0; const Argument& said : flow.call_at(step.address)->arguments) {
        const Content truth = std::exchange(registers[number++], {random()});
        if (said.kind == Argument::Kind::constant || said.kind == Argument::Kind::frame) {
          REQUIRE(truth.value == said.value + (said.kind == Argument::Kind::frame ? entry_sp : 0));
          ++exact;
        }
        REQUIRE((!truth.is_from_sp || said.kind >= Argument::Kind::frame));
      }
      registers[result] = {random()};
    }
  }
  return exact;
}

} // namespace

TEST_CASE("constants and places in the frame are followed to a call") {
  CHECK(arguments(
            {set(arg0, 5), add(arg1, arg0, 3), combine(Step::Kind::sum, arg2, arg0, arg1), call},
            4) == "5 8 13 parameter");
  CHECK(arguments({add(sp, sp, -32), add(arg0, sp, 8), set(saved, 4),
                   combine(Step::Kind::difference, arg1, arg0, saved),
                   combine(Step::Kind::sum, arg2, arg2, arg0), call},
                  3) == "frame-24 frame-28 in-frame");
}

TEST_CASE("a length is unbounded until the function tests it or computes with it") {
  CHECK(arguments({load(arg0, arg1, 0), call}) == "unbounded");
  CHECK(arguments({copy(saved, arg0), compare(saved), call}, 2) == "tested parameter");
  CHECK(arguments({add(arg0, arg0, 1), call}) == "parameter");
  CHECK(arguments({combine(Step::Kind::other, arg0, arg0, arg1), call}) == "unknown");
  // A later test counts too, since the compiler may have moved it.
  CHECK(arguments({copy(saved, arg0), call, compare(saved)}) == "tested");
}

TEST_CASE("a call overwrites the registers that its caller must save") {
  CHECK(arguments({set(arg0, 1), set(saved, 2), call, copy(arg1, saved), copy(arg2, result), call},
                  3) == "unknown 2 unbounded");
  Step like_memcpy = call;
  like_memcpy.source = arg0;
  CHECK(arguments({add(arg0, sp, -8), like_memcpy, copy(arg0, result), call}) == "frame-8");
}

TEST_CASE("where paths meet, only what holds on all of them is known") {
  const auto after = [](const Step& one, const Step& other) {
    return arguments({one, branch_to(3), other, call});
  };
  CHECK(after(set(arg0, 1), set(arg0, 1)) == "1");
  CHECK(after(set(arg0, 1), set(arg0, 2)) == "constants");
  CHECK(after(set(arg0, 1), copy(arg0, arg1)) == "unknown");
  CHECK(after(set(arg0, 0), add(arg0, sp, -8)) == "in-frame");
  CHECK(arguments({add(arg0, sp, -64), add(arg0, arg0, 8), branch_to(1), call}) == "in-frame");
}

TEST_CASE("a jump to an instruction without a step leads to the next step") {
  Step to_nop = branch_to(3);
  to_nop.number -= 1;
  CHECK(arguments({add(arg0, sp, -8), to_nop, set(arg0, 0), call}) == "in-frame");
}

TEST_CASE("a path with another stack pointer is taken to follow a call that never returns") {
  CHECK(arguments({set(saved, 1), branch_to(5), set(saved, 2), add(sp, sp, -8), call,
                   copy(arg0, saved), call}) == "1");
}

TEST_CASE("code that no branch leads to has the frame of the switch, and is left out of a start") {
  const Steps steps{add(sp, sp, -32), computed_jump, add(arg0, sp, 8), call};
  CHECK(arguments(steps) == "frame-24");
  CHECK(flow_of(steps).call_at(at(3)) != nullptr);
  CHECK(flow_of(steps, binary::Extent::start).call_at(at(3)) == nullptr);
}

TEST_CASE("an address in the frame is exposed when it is passed, stored, indexed or chosen") {
  CHECK(exposures({add(arg2, sp, 16), call}) == "passed -48");
  CHECK(exposures({add(result, sp, 16), store(result, arg0, 0)}) == "stored -48");
  CHECK(exposures({load(result, sp, 16, arg0)}) == "indexed -48");
  CHECK(exposures({add(saved, sp, 16), combine(Step::Kind::choose, saved, saved, arg0),
                   load(result, saved, 0)}) == "chosen -48");
}

TEST_CASE("fixed slots and the caller's part of the stack expose nothing") {
  CHECK(exposures({store(arg0, sp, 8), call, load(result, sp, 8)}).empty());
  CHECK(exposures({set(saved, 8), load(result, sp, 16, saved)}).empty());
  CHECK(exposures({add(saved, sp, 16), call}).empty());
  CHECK(exposures({add(arg0, sp, 72), call}).empty());
}

TEST_CASE("an exposure says if its slot may be a parameter, or its address only a scratch value") {
  CHECK(exposures({store(arg1, sp, 16), add(arg0, sp, 16), call}) == "passed -48 parameter");
  CHECK(exposures({store(arg1, sp, 24), add(arg0, sp, 16), call}) == "passed -48");
  CHECK(exposures({add(arg0, sp, 16), load(result, arg0, 0), call}) == "passed -48 scratch");
  // A second field shows the slot to be part of a variable.
  Step other_field = store(saved, sp, 24);
  other_field.size = 4;
  CHECK(exposures({store(arg1, sp, 16), other_field, add(arg0, sp, 16), call}) == "passed -48");
}

TEST_CASE("what is said about an argument holds in every run of a random program") {
  std::mt19937 random(1);
  int exact = 0;
  for (int round = 0; round < 300; ++round) {
    INFO("round " << round);
    const Steps steps = random_arithmetic(random);
    const binary::Flow flow = flow_of(steps);
    for (int run = 0; run < 10; ++run) {
      exact += check_one_run(steps, flow, random);
    }
  }
  CHECK(exact > 3000);
}

} // namespace flagcost::test::toy
