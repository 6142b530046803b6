#include "audit/static_libc.hpp"

#include "audit/runtime_names.hpp"

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

namespace flagcost::audit {
namespace {

// A linker leaves an archive only when it needs no more of it. So code that this many of libc's
// references lead past is inside libc; fewer lead from libc on to libgcc.
constexpr int references_within_libc = 32;
constexpr std::uint64_t longest_pointer_table = 4096;

// Takes everything for the runtime's at first, and then returns to the program each stretch that
// libc does not vouch for and that the program uses.
class LibcFinder {
public:
  LibcFinder(const Binary& binary, Decoder& decoder, Functions& functions, Stretch tail,
             const StartupCode& startup)
      : _binary(binary), _decoder(decoder), _functions(functions), _tail(tail), _startup(startup),
        _facts(functions.size()) {}

  void run() {
    for (std::size_t i = 0; i < _tail.size(); ++i) {
      facts(*_tail[i]).position = i;
    }
    confirm();
    for (Function* function : _tail) {
      presume_runtime(*function);
    }
    find_doubtful_stretches();
    find_enclosed_stretches();
    reclaim();
  }

private:
  static constexpr std::size_t none = SIZE_MAX;

  struct Facts {
    std::size_t position = none;   // in the tail
    std::size_t first_user = none; // the position of the first confirmed function that uses it
    std::size_t stretch = none;
    bool confirmed = false;
    bool presumed = false;
  };

  Facts& facts(const Function& function) {
    return _facts[static_cast<std::size_t>(&function - _functions.data())];
  }

  Function* holder_of(Address address) {
    const Function* found = function_at(_functions, address);
    return found ? &_functions[static_cast<std::size_t>(found - _functions.data())] : nullptr;
  }

  // Returns the functions that it refers to, and adds the other addresses to `data`.
  std::vector<Function*> references(const Function& function, std::set<Address>& data) {
    std::vector<Function*> used;
    decode_function(_binary, _decoder, function, _code);
    for (const Instruction& one : _code) {
      const bool absolute = _binary.fixed_addresses;
      for (const Address address : {one.target, absolute ? static_cast<Address>(one.immediate) : 0,
                                    absolute ? static_cast<Address>(one.displacement) : 0}) {
        if (address < _functions.front().address) {
          continue;
        }
        Function* other = holder_of(address);
        if (!other) {
          data.insert(address);
        } else if (other != &function && (other->address == address || one.is_direct_branch())) {
          used.push_back(other);
        }
      }
    }
    return used;
  }

  // It has a global name that no runtime library defines.
  bool is_foreign(const Function& function) const {
    const auto names = aliases_of(_binary, function);
    const auto is_reserved = [](const Symbol& symbol) {
      return symbol.name.starts_with("_Z") ? names_library_function(symbol.name)
                                           : symbol.name.starts_with('_');
    };
    return function.is_main || std::ranges::any_of(names, names_replacement, &Symbol::name) ||
           (!std::ranges::all_of(names, &Symbol::local) &&
            std::ranges::none_of(names, is_reserved) && !names_c_runtime(names));
  }

  // No other object can have referred to it.
  bool is_private(const Function& function) const {
    const auto names = aliases_of(_binary, function);
    return !names.empty() && std::ranges::all_of(names, [](const Symbol& symbol) {
      return symbol.local && (symbol.name.starts_with("_Z") || !symbol.name.starts_with('_')) &&
             !names_plain_libc_function(symbol.name);
    });
  }

  void confirm() {
    std::vector<Function*> pending;
    const auto add = [&](Function* function) {
      if (!facts(*function).confirmed &&
          (function->origin == Origin::runtime || !is_foreign(*function))) {
        facts(*function).confirmed = true;
        pending.push_back(function);
      }
    };
    for (Function* function : _tail) {
      if (function->address == _startup.libc_start || function->origin == Origin::runtime ||
          names_c_runtime(aliases_of(_binary, *function)) ||
          _binary.section_at(function->address)->name.starts_with("__libc_")) {
        add(function);
      }
    }
    const auto follow_references = [&] {
      while (!pending.empty()) {
        const Function& user = *pending.back();
        pending.pop_back();
        for (Function* used : references(user, _runtime_data)) {
          if (Facts& known = facts(*used); known.position != none) {
            known.first_user = std::min(known.first_user, facts(user).position);
            add(used);
          }
        }
      }
    };
    follow_references();
    std::ranges::for_each(in_runtime_tables(), add);
    follow_references();
  }

  // The functions in unbroken tables whose start only libc refers to, such as the one with dlsym
  // and its kin. The lists of constructors and destructors hold the program's too.
  std::vector<Function*> in_runtime_tables() {
    constexpr std::size_t shortest_table = 8;
    std::set<Address> other_data;
    for (const Function& function : _functions) {
      if (!facts(function).confirmed) {
        references(function, other_data);
      }
    }
    std::map<Address, Address> targets;
    for (const Pointer& pointer : _binary.pointers) {
      if (std::ranges::count(_binary.initializers, pointer.target) +
              std::ranges::count(_binary.finalizers, pointer.target) ==
          0) {
        targets[pointer.place] = pointer.target;
      }
    }
    std::vector<Function*> found;
    for (const Address start : _runtime_data) {
      std::vector<Function*> table;
      for (Address place = start; targets.contains(place) && !other_data.contains(place);
           place += sizeof(Address)) {
        Function* function = holder_of(targets[place]);
        if (!function || function->address != targets[place] || facts(*function).position == none) {
          break;
        }
        table.push_back(function);
      }
      if (table.size() >= shortest_table) {
        found.insert(found.end(), table.begin(), table.end());
      }
    }
    return found;
  }

  void presume_runtime(Function& function) {
    if (function.origin == Origin::program) {
      function.origin = Origin::runtime;
      facts(function).presumed = !facts(function).confirmed;
    }
  }

  void add_to_stretch(Function& function, bool continues) {
    if (!continues) {
      _stretches.emplace_back();
    }
    _stretches.back().push_back(&function);
    facts(function).stretch = _stretches.size() - 1;
  }

  void find_doubtful_stretches() {
    std::vector<int> change(_tail.size());
    for (const Function* function : _tail) {
      if (const Facts& known = facts(*function); known.first_user < known.position) {
        ++change[known.first_user];
        --change[known.position];
      }
    }
    std::vector<int> passing;
    std::exclusive_scan(change.begin(), change.end(), std::back_inserter(passing), 0);
    // Libc's first members come before the count has risen well clear of the limit.
    const auto is_clear = [](int references) { return references >= 2 * references_within_libc; };
    if (const auto dense = std::ranges::find_if(passing, is_clear); dense != passing.end()) {
      std::fill(passing.begin(), dense, references_within_libc);
    }
    bool continues = false;
    for (std::size_t i = 0; i < _tail.size(); ++i) {
      const bool doubtful = facts(*_tail[i]).presumed && passing[i] < references_within_libc;
      if (doubtful) {
        add_to_stretch(*_tail[i], continues);
      }
      continues = doubtful;
    }
  }

  void find_enclosed_stretches() {
    Function* before = nullptr;
    for (Function& after : _functions) {
      if (!after.recorded) {
        continue;
      }
      // Before the start-up code, the cold parts of all objects lie mixed.
      if (before && before->origin == Origin::runtime && after.origin == Origin::runtime &&
          before->address > _startup.constructors.start &&
          _binary.section_at(before->address) == _binary.section_at(after.address)) {
        for (Function* one = before + 1; one < &after; ++one) {
          presume_runtime(*one);
          add_to_stretch(*one, one != before + 1);
        }
      }
      before = &after;
    }
  }

  void give_back(Function& function) {
    if (std::exchange(facts(function).presumed, false)) {
      function.origin = Origin::program;
      _unread.push_back(&function);
    }
  }

  void used_by_program(Function* function) {
    if (!function || !facts(*function).presumed) {
      return;
    }
    if (const std::size_t stretch = facts(*function).stretch; stretch != none) {
      for (Function* one : _stretches[stretch]) {
        give_back(*one);
      }
    } else if (is_foreign(*function) || is_private(*function)) {
      give_back(*function);
    }
  }

  // A pointer belongs to the code that refers to the nearest address at or before it.
  bool belongs_to_program(const Pointer& pointer) const {
    const auto nearest = [&](const std::set<Address>& data) {
      const auto after = data.upper_bound(pointer.place);
      return after == data.begin() ? 0 : *std::prev(after);
    };
    const Address table = nearest(_program_data);
    return table > nearest(_runtime_data) && pointer.place - table < longest_pointer_table;
  }

  // As libgcc's destructor does, which frees the unwinder's tables. One of the program's that names
  // a variable of libc, such as stdout, would also call libc.
  bool tends_runtime_data(const Function& function) {
    std::set<Address> data;
    const auto is_confirmed = [&](const Function* used) { return facts(*used).confirmed; };
    return std::ranges::none_of(references(function, data), is_confirmed) &&
           std::ranges::any_of(
               _code, [&](const Instruction& one) { return _runtime_data.contains(one.target); });
  }

  void reclaim() {
    for (Function& function : _functions) {
      if (function.origin == Origin::program) {
        _unread.push_back(&function);
      } else if (facts(function).presumed && is_foreign(function)) {
        used_by_program(&function);
      }
    }
    for (const auto* list : {&_binary.initializers, &_binary.finalizers}) {
      for (const Address address : *list) {
        if (const Function* function = holder_of(address);
            function && !tends_runtime_data(*function)) {
          follow_pointer(address);
        }
      }
    }
    while (!_unread.empty()) {
      read_program();
      for (const Pointer& pointer : _binary.pointers) {
        if (belongs_to_program(pointer)) {
          follow_pointer(pointer.target);
        }
      }
    }
  }

  // Whose pointer it is stays a guess, so it decides nothing inside libc.
  void follow_pointer(Address target) {
    Function* function = holder_of(target);
    if (function && function->address == target && facts(*function).stretch != none) {
      used_by_program(function);
    }
  }

  void read_program() {
    while (!_unread.empty()) {
      const Function& user = *_unread.back();
      _unread.pop_back();
      // A cold part ahead of the start-up code may be the runtime's.
      const bool cold = user.fragment && user.address < _startup.constructors.start;
      for (Function* used : cold ? std::vector<Function*>() : references(user, _program_data)) {
        used_by_program(used);
      }
    }
  }

  const Binary& _binary;
  Decoder& _decoder;
  Functions& _functions;
  Stretch _tail;
  const StartupCode& _startup;
  std::vector<Facts> _facts;
  std::vector<std::vector<Function*>> _stretches;
  std::vector<Function*> _unread; // the program's, with references still to follow
  std::set<Address> _runtime_data;
  std::set<Address> _program_data;
  std::vector<Instruction> _code;
};

} // namespace

void mark_static_libc(const Binary& binary, Decoder& decoder, Functions& functions, Stretch tail,
                      const StartupCode& startup) {
  LibcFinder(binary, decoder, functions, tail, startup).run();
}

} // namespace flagcost::audit
