#include "audit/origins.hpp"

#include "audit/runtime_names.hpp"
#include "audit/static_libc.hpp"
#include "audit/x86/startup.hpp"
#include "audit/x86/thunks.hpp"

#include <algorithm>
#include <set>

namespace flagcost::audit {
namespace {

// Relies on the order of the linker's input, in which the runtime libraries mostly follow the
// program's objects.
class OriginFinder {
public:
  OriginFinder(const Binary& binary, Decoder& decoder, Functions& functions)
      : _binary(binary), _decoder(decoder), _functions(functions),
        _startup(find_startup_code(binary, decoder)) {
    find_link_order();
  }

  void run() {
    for (Function& function : _functions) {
      function.is_main |= function.address == _startup.main;
      if (function.origin == Origin::program) {
        function.origin = own_origin(function);
      }
    }
    if (_binary.kind == FileKind::executable) {
      mark_sanitizer_runtime();
      mark_cxx_library();
      mark_c_library();
      mark_cold_parts();
    }
  }

private:
  // GNU ld moves cold code to the front, but keeps unwind records in order. lld and gold group the
  // records by their common entry; then the addresses within .text are the better guide.
  void find_link_order() {
    const bool grouped = std::ranges::is_sorted(_binary.frames, {}, &Frame::common_entry) &&
                         std::ranges::any_of(_binary.frames, &Frame::has_personality);
    for (const Frame& frame : _binary.frames) {
      const Function* function = function_at(_functions, frame.address);
      if (!function || function->address != frame.address || function->origin == Origin::plt) {
        continue;
      }
      const std::string_view section = _binary.section_at(frame.address)->name;
      if (!grouped || section == ".text" || section.starts_with("__libc_")) {
        _link_order.push_back(&_functions[static_cast<std::size_t>(function - _functions.data())]);
      }
    }
    if (grouped) {
      std::ranges::sort(_link_order);
    }
  }

  Code code_of(const Function& function) {
    decode_function(_binary, _decoder, function, _code);
    return _code;
  }

  std::span<const Symbol> aliases(const Function& function) const {
    return aliases_of(_binary, function);
  }

  bool is_startup(const Function& function) {
    const std::string_view section = _binary.section_at(function.address)->name;
    const bool follows_entry = _binary.fixed_addresses && _startup.entry.end != 0 &&
                               function.address - _startup.entry.end < 16;
    return section == ".init" || section == ".fini" || _startup.entry.holds(function.address) ||
           _startup.constructors.holds(function.address) || names_startup_function(function.name) ||
           (follows_entry && is_empty_function(code_of(function)));
  }

  bool registers_handler(const Function& function) {
    if (function.size > 20 || !forwards_with_handle(code_of(function))) {
      return false;
    }
    const auto callee = _binary.import_at(plt_stub_at(_binary, _decoder, _code.back().target).slot);
    return callee == "__cxa_atexit" || callee == "__cxa_at_quick_exit" ||
           callee == "__register_atfork";
  }

  Origin own_origin(const Function& function) {
    if (is_startup(function)) {
      return Origin::startup;
    }
    // A library that exports such a helper is the runtime itself, and the subject of the audit.
    const auto names = aliases(function);
    const bool helper = std::ranges::any_of(names, names_runtime_helper) &&
                        std::ranges::none_of(names, &Symbol::exported);
    return helper || registers_handler(function) ? Origin::runtime : Origin::program;
  }

  void mark_runtime(std::size_t first, std::size_t end) {
    const auto range = std::span(_link_order).subspan(first, end - first);
    if (std::ranges::any_of(range, &Function::is_main)) {
      return; // not the link order that was assumed
    }
    for (Function* function : range) {
      function->origin = function->origin == Origin::program ? Origin::runtime : function->origin;
    }
  }

  // These runtimes are linked whole, ahead of the program.
  void mark_sanitizer_runtime() {
    std::size_t first = _link_order.size();
    std::size_t end = 0;
    for (std::size_t i = 0; i < _link_order.size(); ++i) {
      if (std::ranges::any_of(aliases(*_link_order[i]), names_sanitizer_runtime, &Symbol::name)) {
        first = std::min(first, i);
        end = i + 1;
      }
    }
    mark_runtime(std::min(first, end), end);
  }

  template <typename Predicate>
  std::size_t position_of(const Predicate& matches) const {
    return static_cast<std::size_t>(std::ranges::find_if(_link_order, matches) -
                                    _link_order.begin());
  }

  void mark_c_library() {
    const std::size_t start =
        position_of([&](auto* one) { return one->address == _startup.libc_start; });
    if (start == _link_order.size()) {
      return;
    }
    const std::size_t own = first_helper_of(start, start + 1);
    const std::size_t first = first_helper_of(last_named_like_library(own, -1), own + 1);
    mark_runtime(first, start);
    mark_static_libc(_binary, _decoder, _functions, std::span(_link_order).subspan(own), _startup);
  }

  void mark_cxx_library() {
    const std::size_t size = _link_order.size();
    if (position_of([](auto* one) { return one->name == "__gxx_personality_v0"; }) == size) {
      return;
    }
    for (std::size_t i = 0; i < size && !_binary.stripped; ++i) {
      if (std::ranges::any_of(aliases(*_link_order[i]), names_cxx_runtime)) {
        const std::size_t end = last_named_like_library(i, 1) + 1;
        mark_runtime(first_helper_of(i, i + 1), end);
        i = end - 1;
      }
    }
  }

  // The functions with local or reserved names just before a stretch of the runtime that it reaches
  // are from its objects.
  std::size_t first_helper_of(std::size_t first, std::size_t end) {
    std::set<Address> reached;
    for (; first > 0; --first) {
      const Function& previous = *_link_order[first - 1];
      const auto names = aliases(previous);
      const auto is_inner = [](const Symbol& symbol) {
        return symbol.local ||
               (symbol.name.starts_with("__") && names_library_function(symbol.name));
      };
      if (previous.is_main || !std::ranges::all_of(names, is_inner) ||
          std::ranges::any_of(names, names_replacement, &Symbol::name)) {
        break;
      }
      for (; end > first; --end) {
        for (const Instruction& instruction : code_of(*_link_order[end - 1])) {
          reached.insert({instruction.target, static_cast<Address>(instruction.immediate)});
        }
      }
      // A cold part is reached from before it, and gets its parent's origin in the end.
      if (!reached.contains(previous.address) && !contains(previous.name, ".cold")) {
        break;
      }
    }
    return first;
  }

  // Goes from a function of the runtime through its neighbours in libgcc, libm and libstdc++. Local
  // functions and reserved names may be the program's, so they count only between certain ones.
  std::size_t last_named_like_library(std::size_t last, int direction) const {
    const auto step = static_cast<std::size_t>(direction);
    for (std::size_t i = last + step; i < _link_order.size() && !_binary.stripped; i += step) {
      const auto names = aliases(*_link_order[i]);
      if (_link_order[i]->is_main || _link_order[i]->address == _startup.libc_start) {
        break;
      }
      if (std::ranges::any_of(names, names_cxx_runtime) ||
          (_binary.is_static() ? names_c_runtime(names) : names_unwinder(names))) {
        last = i;
      } else if (std::ranges::none_of(names, names_library_function, &Symbol::name) &&
                 !std::ranges::all_of(names, &Symbol::local)) {
        break;
      }
    }
    return last;
  }

  static bool names_unwinder(std::span<const Symbol> names) {
    return !names.empty() && (names.front().name.starts_with("_Unwind_") ||
                              names.front().name == "__gcc_personality_v0");
  }

  // Local names can repeat, so a cold part is the runtime's only if all of that name are.
  void mark_cold_parts() {
    const auto parent_name = [](const Function& part) {
      return part.name.substr(0, part.name.find(".cold"));
    };
    std::map<std::string_view, std::set<Origin>> parents;
    for (const Function& function : _functions) {
      if (contains(function.name, ".cold")) {
        parents.try_emplace(parent_name(function));
      }
    }
    for (const Symbol& symbol : _binary.symbols) {
      const auto parent = parents.find(symbol.name);
      if (const Function* function =
              parent == parents.end() ? nullptr : function_at(_functions, symbol.address)) {
        parent->second.insert(function->origin);
      }
    }
    for (Function& function : _functions) {
      if (contains(function.name, ".cold")) {
        if (const auto& origins = parents[parent_name(function)]; origins.size() == 1) {
          function.origin = *origins.begin();
        }
      }
    }
  }

  const Binary& _binary;
  Decoder& _decoder;
  Functions& _functions;
  StartupCode _startup;
  std::vector<Function*> _link_order;
  std::vector<Instruction> _code;
};

} // namespace

void assign_origins(const Binary& binary, Decoder& decoder, Functions& functions) {
  if (binary.is_linked()) {
    OriginFinder(binary, decoder, functions).run();
  }
}

} // namespace flagcost::audit
