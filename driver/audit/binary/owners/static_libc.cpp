#include "audit/binary/owners/owners.hpp"

#include <numeric>
#include <set>

namespace flagcost::binary {
namespace {

// A linker takes all that it needs from one archive before it goes on to the next. So a function is
// inside libc if this many of libc's references lead past it. Fewer lead from libc on to libgcc.
constexpr int references_within_libc = 32;
constexpr std::uint64_t longest_pointer_table = 4096;

// A function is "confirmed" as the runtime's if its names or libc's references show that. All
// others in the tail are "presumed" to be, and then each stretch of them that the program uses is
// given back.
class LibcFinder {
public:
  LibcFinder(Binary& binary, CodeReader& reader, std::span<Function* const> tail,
             const StartupCode& startup)
      : _binary(binary), _reader(reader), _tail(tail), _startup(startup),
        _facts(binary.functions.size()) {}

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

  struct LinkFacts {
    std::size_t position = none;   // its index in the tail
    std::size_t first_user = none; // the position of the first confirmed function that uses it
    std::size_t stretch = none;    // its index in _stretches
    bool confirmed = false;
    bool presumed = false;
  };

  LinkFacts& facts(const Function& function) {
    return _facts[static_cast<std::size_t>(&function - _binary.functions.data())];
  }

  // Returns the functions that this one refers to, and adds its other addresses to `data`.
  std::vector<Function*> references(const Function& function, std::set<Address>& data) {
    std::vector<Function*> used;
    for (const auto& [address, kind] : _reader.addresses_used_by(function)) {
      Function* other = _binary.function_at(address);
      if (!other && address >= _binary.functions.front().address) {
        data.insert(address);
      } else if (other && other != &function &&
                 (other->address == address || kind == AddressUse::Kind::branch)) {
        used.push_back(other);
      }
    }
    return used;
  }

  // Whether the function has a global name that no runtime library defines.
  bool is_foreign(const Function& function) const {
    const auto names = _binary.symbols_at(function.address);
    const auto is_reserved = [](const Symbol& symbol) {
      return symbol.name.starts_with("_Z") ? names_library_function(symbol.name)
                                           : symbol.name.starts_with('_');
    };
    return function.is_main || std::ranges::any_of(names, names_replacement, &Symbol::name) ||
           (!std::ranges::all_of(names, &Symbol::local) &&
            std::ranges::none_of(names, is_reserved) && !names_c_runtime(names));
  }

  // Whether its names show that no other object can have referred to the function.
  bool is_private(const Function& function) const {
    const auto names = _binary.symbols_at(function.address);
    return !names.empty() && std::ranges::all_of(names, [](const Symbol& symbol) {
      return symbol.local && (symbol.name.starts_with("_Z") || !symbol.name.starts_with('_')) &&
             !names_plain_libc_function(symbol.name);
    });
  }

  void confirm() {
    std::vector<Function*> pending;
    const auto add = [&](Function* function) {
      if (!facts(*function).confirmed &&
          (function->owner == Owner::runtime || !is_foreign(*function))) {
        facts(*function).confirmed = true;
        pending.push_back(function);
      }
    };
    for (Function* function : _tail) {
      if (function->address == _startup.libc_start || function->owner == Owner::runtime ||
          names_c_runtime(_binary.symbols_at(function->address)) ||
          _binary.section_at(function->address)->name.starts_with("__libc_")) {
        add(function);
      }
    }
    const auto follow_references = [&] {
      while (!pending.empty()) {
        const Function& user = *pending.back();
        pending.pop_back();
        for (Function* used : references(user, _runtime_data)) {
          if (LinkFacts& known = facts(*used); known.position != none) {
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

  // Finds the functions in unbroken tables of pointers whose start only libc refers to, such as the
  // table with dlsym. The lists of constructors and destructors are left out, as they also hold the
  // program's.
  std::vector<Function*> in_runtime_tables() {
    constexpr std::size_t shortest_table = 8;
    std::set<Address> other_data;
    for (const Function& function : _binary.functions) {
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
        Function* function = _binary.function_at(targets[place]);
        if (!function || function->address != targets[place] || facts(*function).position == none) {
          break;
        }
        table.push_back(function);
      }
      if (table.size() >= shortest_table) {
        append(found, table);
      }
    }
    return found;
  }

  void presume_runtime(Function& function) {
    if (function.owner == Owner::program) {
      function.owner = Owner::runtime;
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

  // Finds the stretches of presumed functions that too few of libc's references lead past.
  void find_doubtful_stretches() {
    std::vector<int> change(_tail.size());
    for (const Function* function : _tail) {
      if (const LinkFacts& known = facts(*function); known.first_user < known.position) {
        ++change[known.first_user];
        --change[known.position];
      }
    }
    std::vector<int> passing;
    std::exclusive_scan(change.begin(), change.end(), std::back_inserter(passing), 0);
    // Few references lead past libc's first members, so they count as inside libc until the number
    // of references reaches twice the limit.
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

  // Finds the stretches without unwind records that lie between two functions of the runtime.
  void find_enclosed_stretches() {
    Function* before = nullptr;
    for (Function& after : _binary.functions) {
      if (!after.has_unwind_record) {
        continue;
      }
      // Before the start-up code, the cold parts of all objects lie mixed.
      if (before && before->owner == Owner::runtime && after.owner == Owner::runtime &&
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
      function.owner = Owner::program;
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

  // Whether a constructor or destructor uses the runtime's data and calls nothing, or is like the
  // one with which libgcc frees the unwinder's tables. That hands them to the function before it,
  // and they start as zeros. One of the program that names a variable of libc, such as stdout,
  // calls libc too.
  bool only_uses_runtime_data(const Function& function) {
    std::set<Address> data;
    const std::vector<Function*> callees = references(function, data);
    const auto is_before = [&](const Function* used) { return used + 1 == &function; };
    const auto starts_as_zero = [&](Address address) { return _binary.data_at(address).empty(); };
    if (!callees.empty() &&
        !(std::ranges::all_of(callees, is_before) && std::ranges::all_of(data, starts_as_zero))) {
      return false;
    }
    // Under gold only cold code calls the unwinder, so nothing has confirmed it as the runtime's.
    std::set<Address> tail_data;
    if (!callees.empty() && facts(function).position == none) {
      for (const Function* other : _tail) {
        references(*other, tail_data);
      }
    }
    const auto is_runtime_data = [&](const AddressUse& use) {
      return use.kind != AddressUse::Kind::constant &&
             (_runtime_data.contains(use.address) || tail_data.contains(use.address));
    };
    return std::ranges::any_of(_reader.addresses_used_by(function), is_runtime_data);
  }

  // gold puts constructors and destructors ahead of the start-up code, and keeps no trace of their
  // place in the link. Marks this one, and the helpers before it.
  void take_from_program(Function* function) {
    std::set<Address> data;
    for (; function->name.empty() && function->address < _startup.entry.start; --function) {
      function->owner = Owner::runtime;
      if (function == _binary.functions.data() ||
          std::ranges::count(references(*function, data), function - 1) == 0 ||
          function[-1].is_main) {
        break;
      }
    }
  }

  // Gives back all that the program's code and pointers lead to.
  void reclaim() {
    std::vector<Address> own_entries;
    for (const auto* list : {&_binary.initializers, &_binary.finalizers}) {
      for (const Address address : *list) {
        if (Function* function = _binary.function_at(address);
            function && only_uses_runtime_data(*function)) {
          take_from_program(function);
        } else {
          own_entries.push_back(address);
        }
      }
    }
    for (Function& function : _binary.functions) {
      if (function.owner == Owner::program) {
        _unread.push_back(&function);
      } else if (facts(function).presumed && is_foreign(function)) {
        used_by_program(&function);
      }
    }
    for (const Address address : own_entries) {
      follow_pointer(address);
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

  // Who owns a pointer is a guess, so a pointer may give back only functions that are already in
  // doubt.
  void follow_pointer(Address target) {
    Function* function = _binary.function_at(target);
    if (function && function->address == target && facts(*function).stretch != none) {
      used_by_program(function);
    }
  }

  void read_program() {
    while (!_unread.empty()) {
      const Function& user = *_unread.back();
      _unread.pop_back();
      // A cold part ahead of the start-up code may be the runtime's.
      const bool cold = user.is_cold_part && user.address < _startup.constructors.start;
      for (Function* used : cold ? std::vector<Function*>() : references(user, _program_data)) {
        used_by_program(used);
      }
    }
  }

  Binary& _binary;
  CodeReader& _reader;
  std::span<Function* const> _tail;
  const StartupCode& _startup;
  std::vector<LinkFacts> _facts;
  std::vector<std::vector<Function*>> _stretches;
  std::vector<Function*> _unread; // the program's functions whose references are still to follow
  std::set<Address> _runtime_data;
  std::set<Address> _program_data;
};

} // namespace

void mark_static_libc(Binary& binary, CodeReader& reader, std::span<Function* const> tail,
                      const StartupCode& startup) {
  LibcFinder(binary, reader, tail, startup).run();
}

} // namespace flagcost::binary
