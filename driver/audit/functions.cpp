#include "audit/functions.hpp"

#include "audit/x86/thunks.hpp"

#include <algorithm>

namespace flagcost::audit {
namespace {

class FunctionFinder {
public:
  FunctionFinder(const Binary& binary, Decoder& decoder)
      : _binary(binary), _decoder(decoder), _frames(binary.frames) {
    std::ranges::sort(_frames, {},
                      [](const Frame& one) { return std::pair(one.address, one.size); });
  }

  Functions run() {
    for (const CodeSection& section : _binary.sections) {
      if (is_plt(section)) {
        _functions.push_back({section.address, section.bytes.size(), section.name, Origin::plt});
      } else {
        divide_by_frames(section.address, section.end());
      }
    }
    return std::move(_functions);
  }

private:
  Function& add(Address address, std::uint64_t size) {
    const Symbol* symbol = _binary.symbol_at(address);
    const std::string_view name = symbol ? symbol->name : std::string_view();
    return _functions.emplace_back(Function{.address = address,
                                            .size = size,
                                            .name = name,
                                            .fragment = contains(name, ".cold"),
                                            .is_main = name == "main"});
  }

  void divide_by_frames(Address start, Address end) {
    for (auto frame = std::ranges::lower_bound(_frames, start, {}, &Frame::address);
         frame != _frames.end() && frame->address < end; ++frame) {
      if (frame->address < start || frame->size == 0 || frame->size > end - frame->address) {
        continue;
      }
      divide_by_symbols(start, frame->address);
      // A cold part starts with a frame in place, at most after a nop.
      const bool fragment =
          frame->first_rule == 0 ||
          (frame->first_rule == 1 &&
           _decoder.decode(_binary.code_at(frame->address), frame->address).op == Op::nop);
      Function& function = add(frame->address, frame->size);
      function.recorded = true;
      function.fragment |= fragment;
      start = frame->address + frame->size;
    }
    divide_by_symbols(start, end);
  }

  void divide_by_symbols(Address start, Address end) {
    for (auto symbol = std::ranges::lower_bound(_binary.symbols, start, {}, &Symbol::address);
         symbol != _binary.symbols.end() && symbol->address < end; ++symbol) {
      if (symbol->address < start) {
        continue;
      }
      divide_by_flow(start, symbol->address);
      start = symbol->address;
      if (symbol->size > 0) {
        start = add(start, std::min(symbol->size, end - start)).end();
      }
    }
    divide_by_flow(start, end);
  }

  void divide_by_flow(Address start, Address end) {
    const std::string_view bytes = _binary.code_at(start).substr(0, end - start);
    // Linkers fill with zeros too, which would decode as additions.
    const std::size_t last = bytes.find_last_not_of('\0');
    for (std::size_t offset = 0; last != std::string_view::npos && offset <= last;) {
      const std::string_view rest = bytes.substr(offset);
      if (rest.starts_with(std::string_view("\0\0", 2))) {
        offset += rest.find_first_not_of('\0');
      } else if (const auto first = _decoder.decode(rest, start + offset); first.is_padding()) {
        offset += first.size;
      } else {
        Function& function = add(start + offset, flow_length(rest, start + offset));
        function.inferred = true;
        offset += function.size;
      }
    }
  }

  // Up to the first end of the flow that no branch leads past, and an int3 that follows it.
  std::size_t flow_length(std::string_view bytes, Address start) {
    Address reached = start;
    std::size_t offset = 0;
    while (offset < bytes.size()) {
      const Instruction one = _decoder.decode(bytes.substr(offset), start + offset);
      offset += one.size;
      if (one.op == Op::call && one.target - one.end() < 32) {
        const Thunk thunk = thunk_at(_binary, _decoder, one.address);
        reached = thunk.kind == ThunkKind::none ? reached : std::max(reached, one.target);
      } else if (one.op == Op::conditional_jump || (one.op == Op::jump && one.size == 2)) {
        reached = one.target - start < bytes.size() ? std::max(reached, one.target) : reached;
      }
      if (one.ends_flow() && one.end() > reached) {
        return offset + (_decoder.decode(bytes.substr(offset, 1), 0).op == Op::int3 ? 1 : 0);
      }
    }
    return offset;
  }

  const Binary& _binary;
  Decoder& _decoder;
  std::vector<Frame> _frames;
  Functions _functions;
};

} // namespace

Functions find_functions(const Binary& binary, Decoder& decoder) {
  return FunctionFinder(binary, decoder).run();
}

const Function* function_at(const Functions& functions, Address address) {
  const auto after = std::ranges::upper_bound(functions, address, {}, &Function::address);
  return after != functions.begin() && address < std::prev(after)->end() ? &*std::prev(after)
                                                                         : nullptr;
}

std::span<const Symbol> aliases_of(const Binary& binary, const Function& function) {
  return std::ranges::equal_range(binary.symbols, function.address, {}, &Symbol::address);
}

void decode_function(const Binary& binary, Decoder& decoder, const Function& function,
                     std::vector<Instruction>& code) {
  const std::string_view bytes = binary.code_at(function.address).substr(0, function.size);
  code.clear();
  for (std::size_t offset = 0; offset < bytes.size(); offset += code.back().size) {
    decoder.decode(bytes.substr(offset), function.address + offset, code.emplace_back());
  }
}

bool is_plt(const CodeSection& section) {
  return section.name == ".plt" || section.name.starts_with(".plt.") || section.name == ".iplt";
}

} // namespace flagcost::audit
