#include "audit/binary/arch/aarch64/reader.hpp"

// An address takes two instructions, or four in the large code model. These, and the tests of a
// switch's index, are followed in the order of their addresses and not along the branches, which
// compilers' own sequences allow.
namespace flagcost::binary::aarch64 {
namespace {

struct Content {
  enum class Kind : std::uint8_t { unknown, page, number, address };
  Kind kind = Kind::unknown;
  std::uint32_t limit = 0; // a test has shown the value to be below this, unless it is 0
  Address address = 0;
};

class AddressFinder {
public:
  AddressFinder(Body& body, std::vector<std::pair<Address, Address>>& formed)
      : _body(body), _formed(formed) {}

  void run() {
    for (std::size_t index = 0; index < _body.code.size(); ++index) {
      const Instruction& one = _body.code[index];
      if (!_limits.empty() && _limits.begin()->first == one.address) {
        _registers[_limits.begin()->second.first].limit = _limits.begin()->second.second;
        _limits.erase(_limits.begin());
      }
      for (const Step& step : _body.steps_of(index)) {
        if (step.kind >= Step::Kind::call) {
          transfer(one);
        } else if (step.kind == Step::Kind::compare) {
          _last_test = step;
        } else if (!restores_register(step)) {
          _registers[step.destination] = result_of(one, step);
          _registers[no_register] = {};
        }
      }
    }
  }

private:
  using enum Content::Kind;
  static constexpr Word movz = 0b1'1010'0101;
  static constexpr Word movk = 0b1'1110'0101;

  // An epilogue's loads are ignored, since the code that follows it is reached from before it.
  static bool restores_register(const Step& step) {
    return step.kind == Step::Kind::load && step.base == stack_pointer && step.destination > 18;
  }

  Content result_of(const Instruction& one, const Step& step) {
    if (one.op == Op::page || one.op == Op::address) {
      // Code takes its own address only to report where it is. The kernel has more such uses.
      if (one.op == Op::address && one.target != one.address &&
          !(_body.binary->is_kernel && _body.is_own_label(one.target))) {
        _formed.emplace_back(one.address, one.target);
      }
      return {one.op == Op::page ? page : address, 0, one.target};
    }
    const Content& source = _registers[step.kind >= Step::Kind::load ? step.base : step.source];
    if (source.kind == page && step.index == no_register &&
        (step.kind >= Step::Kind::load || bits(one.word, 23, 8) == 0b0010'0010)) {
      const Address full = _formed.emplace_back(one.address, source.address + step.target()).second;
      return step.kind == Step::Kind::add ? Content{address, 0, full} : Content{};
    }
    if (bits(one.word, 23, 9) == movz) {
      return {number, 0, step.target()};
    }
    if (bits(one.word, 23, 9) == movk && source.kind == number) {
      const Address value = source.address + step.target();
      if (bits(one.word, 21, 2) == 3 && _body.binary->fixed_addresses) {
        _formed.emplace_back(one.address, value);
      }
      return {number, 0, value};
    }
    if (step.kind == Step::Kind::load && _registers[step.index].limit > 0) {
      _body.index_limits[one.address] = _registers[step.index].limit;
    }
    // Without optimisation, clang tests the index and then loads it from the frame again.
    if (step.kind == Step::Kind::load && step.base == stack_pointer && one.address == _after_test) {
      return {unknown, static_cast<std::uint32_t>(_last_test.number + 1)};
    }
    const bool copies = step.kind == Step::Kind::add && step.number == 0;
    return copies || step.kind == Step::Kind::scale ? source : Content{};
  }

  void transfer(const Instruction& one) {
    constexpr Word higher = 8;
    constexpr Word lower_or_same = 9;
    const Word condition = bits(one.word, 24, 8) == 0x54 ? bits(one.word, 0, 4) : 0;
    const auto limit =
        static_cast<std::uint32_t>(_last_test.index == no_register ? _last_test.number + 1 : 0);
    if (one.op == Op::jump && one.target == one.address + word_size && one.address == _after_test) {
      _after_test = one.target;
    } else if (condition == higher) {
      _registers[_last_test.source].limit = limit;
      _after_test = limit > 0 ? one.address + word_size : 0;
    } else if (condition == lower_or_same && one.target > one.address) {
      _limits[one.target] = {_last_test.source, limit};
    }
    if (one.is_call()) {
      std::fill_n(_registers.begin(), 19, Content{});
    } else if (one.ends_flow()) {
      std::ranges::for_each(_registers, [](Content& content) { content.limit = 0; });
    }
    _registers[no_register] = {};
  }

  Body& _body;
  std::vector<std::pair<Address, Address>>& _formed;
  std::array<Content, no_register + 1> _registers{};
  Step _last_test;
  Address _after_test = 0;
  std::map<Address, std::pair<Register, std::uint32_t>> _limits; // those that hold after a branch
};

} // namespace

void find_addresses(Body& body, std::vector<std::pair<Address, Address>>& formed) {
  AddressFinder(body, formed).run();
}

} // namespace flagcost::binary::aarch64
