#include "audit/binary/owners/owners.hpp"
#include "base/support/pattern.hpp"

#include <llvm/Support/Endian.h>

#include <unordered_map>

namespace flagcost::binary {
namespace {

// Rust gives each place that can panic a record, which starts with a pointer to the path of its
// source and the path's length. Returns that path, if such a record lies at the address.
std::string_view rust_path_at(const Binary& binary, Address address) {
  constexpr std::uint64_t longest_path = 4096;
  const Pointer* pointer = find_sorted(binary.data_pointers, address, &Pointer::place);
  const std::string_view length = pointer ? binary.data_at(address + sizeof(Address)) : "";
  if (length.size() < sizeof(Address)) {
    return {};
  }
  std::string_view path =
      binary.data_at(pointer->target)
          .substr(0, std::min(llvm::support::endian::read64le(length.data()), longest_path));
  path.remove_suffix(path.ends_with('\0') ? 1 : 0);
  return path.ends_with(".rs") ? path : "";
}

// Whether the message of a failed overflow check lies at the address, or a pointer to one does.
// Divisions are always checked, so theirs do not count.
bool is_overflow_message_at(const Binary& binary, Address address) {
  static const Pattern message(
      "^attempt to (add|subtract|multiply|negate|shift left|shift right) with overflow");
  constexpr std::size_t longest = 64;
  const Pointer* pointer = find_sorted(binary.data_pointers, address, &Pointer::place);
  const std::string_view text = binary.data_at(pointer ? pointer->target : address);
  return text.starts_with("attempt to ") && message.find(text.substr(0, longest), 0);
}

// The standard library's own crates, and those that it is built with.
bool is_path_of_std(std::string_view path) {
  return path.starts_with("library/") || path.starts_with("/rust/deps/") ||
         path.starts_with("/rustc/") || contains(path, "/rustc-") ||
         contains(path, "/rustlib/src/");
}

struct Crate {
  std::string_view name;
  std::string_view id; // tells it from another version or build of that name
};

// A name in Rust's newer form has every crate that its function involves: first the one that
// defines it, and for a generic function also the one that has compiled it.
std::vector<Crate> crates_in(std::string_view name) {
  static const Pattern start(R"(Cs[0-9A-Za-z]{8,11}_(\d{1,3})_?)");
  std::vector<Crate> crates;
  for (std::string_view rest = name.starts_with("_R") ? name : "";
       const auto found = start.find(rest, 0);) {
    const auto length = static_cast<std::size_t>(parse_number(*start.find(rest, 1)).value_or(0));
    rest = {found->end(), rest.end()};
    crates.push_back({rest.substr(0, length), *found});
  }
  return crates;
}

// Whether a path of the standard library lies in a crate of this name that it is built with.
bool is_path_in_crate(std::string_view path, std::string_view crate) {
  return contains(replace_all(std::string(path), "-", "_"), fmt::format("/{}_", crate)) &&
         (contains(path, "/vendor/") || path.starts_with("/rust/deps/"));
}

// Nearly all C uses some of these, and Rust has its own.
bool is_typical_of_c(std::string_view import) {
  static const Pattern typical("printf|scanf|_chk|^(st[rp]n?(cpy|cat|cmp|dup|r?chr)|f?put[sc]|f("
                               "open|read|write|gets)|__assert_fail)");
  return !import.empty() && typical.find(import, 0);
}

// Functions are given by their positions in the link order, where the objects of Rust lie together.
class RustFinder {
public:
  RustFinder(Binary& binary, CodeReader& reader) : _binary(binary), _order(link_order_of(binary)) {
    std::erase_if(_order, [](const Function* one) { return one->owner != Owner::program; });
    _facts.resize(_order.size());
    for (std::size_t position = 0; position < _order.size(); ++position) {
      _positions.emplace(_order[position]->address, position);
    }
    for (const Pointer& pointer : binary.pointers) {
      if (const DataSection* section = binary.data_section_at(pointer.place);
          section && section->is_got()) {
        _slots.emplace(pointer.place, pointer.target);
      }
    }
    for (std::size_t position = 0; position < _order.size(); ++position) {
      read(*_order[position], reader, _facts[position]);
    }
  }

  void run() {
    mark_overflow_checks();
    mark_by_own_signs();
    mark_by_personality();
    find_std();
    mark_callers();
    fill_gaps();
    find_std(); // more of it is known by now
    mark_made_main();
    for (std::size_t position = _std_start; position < _order.size(); ++position) {
      _order[position]->owner = is_rust(position) ? Owner::runtime : Owner::program;
    }
    mark_std_by_names();
  }

private:
  struct Facts {
    std::vector<std::uint32_t> uses; // the functions that it calls or takes the address of
    bool has_overflow_message = false;
    bool has_std_path = false;
    bool has_other_path = false;
    // It prints backtraces or runs tests. No such code is generic, so only the library has it.
    bool is_surely_std = false;
    bool calls_plt = false;
    bool has_imports_of_c = false;
    bool is_used_by_std = false;
    bool is_called_only_by_rust = false; // it has Rust's own calling convention
  };

  bool is_rust(std::size_t position) const { return _order[position]->language == Language::rust; }
  bool is_open(std::size_t position) const {
    return _order[position]->language == Language::unknown;
  }

  bool shows_c(std::size_t position) const {
    return _facts[position].has_imports_of_c || (_facts[position].calls_plt && !_rust_calls_plt);
  }
  bool has_main_in_rust() const {
    const auto main = std::ranges::find_if(_order, &Function::is_main);
    return main != _order.end() && (*main)->language == Language::rust;
  }

  void read_path(std::string_view path, const Function& function, Facts& facts) {
    if (!is_path_of_std(path)) {
      facts.has_other_path = true;
      return;
    }
    facts.has_std_path = true;
    facts.is_surely_std |= contains(path, "/backtrace/src/") || contains(path, "library/test/src/");
    if (const auto crates = crates_in(function.name);
        !crates.empty() && is_path_in_crate(path, crates.front().name)) {
      _crates_of_std.insert(crates.front().id);
    }
  }

  void read(const Function& function, CodeReader& reader, Facts& facts) {
    for (const AddressUse& use : reader.addresses_used_by(function)) {
      if (Range{function.address, function.end()}.holds(use.address)) {
        continue;
      }
      const auto slot = _slots.find(use.address);
      const auto used = _positions.find(slot == _slots.end() ? use.address : slot->second);
      if (used != _positions.end()) {
        facts.uses.push_back(static_cast<std::uint32_t>(used->second));
      } else if (use.kind == AddressUse::Kind::branch) {
        const CodeSection* section = _binary.section_at(use.address);
        const std::string_view name =
            section && section->is_plt() ? reader.library_function_at(use.address) : "";
        facts.has_imports_of_c |= is_typical_of_c(name);
        // On x86-64, Rust calls all other imports through the GOT.
        facts.calls_plt |= !name.empty() && name != "_Unwind_Resume" && name != "__tls_get_addr";
      } else if (const std::string_view import = _binary.import_at(use.address); !import.empty()) {
        facts.has_imports_of_c |= is_typical_of_c(import);
      } else if (const std::string_view path = rust_path_at(_binary, use.address); !path.empty()) {
        read_path(path, function, facts);
      } else {
        facts.has_overflow_message |= is_overflow_message_at(_binary, use.address);
      }
    }
  }

  // Since Rust 1.79, a check calls a short function that only panics with the message. Before that,
  // it passed the message on itself, with the place in its source.
  void mark_overflow_checks() {
    const auto only_panics = [&](std::size_t position) {
      const Facts& facts = _facts[position];
      return facts.has_overflow_message && !facts.has_std_path && !facts.has_other_path;
    };
    for (std::size_t position = 0; position < _order.size(); ++position) {
      _order[position]->checks_overflow =
          (_facts[position].has_overflow_message && !only_panics(position)) ||
          std::ranges::any_of(_facts[position].uses, only_panics);
    }
  }

  // C cannot call a function by a name of Rust's. It could call one that Rust exports, but hardly
  // one of those that many of Rust's own functions call.
  void mark_by_own_signs() {
    constexpr unsigned many_callers = 3;
    std::vector<unsigned> callers(_order.size());
    for (std::size_t position = 0; position < _order.size(); ++position) {
      Facts& facts = _facts[position];
      facts.is_called_only_by_rust = language_of(_order[position]->name) == Language::rust;
      if (facts.has_std_path || facts.has_other_path) {
        _order[position]->language = Language::rust;
        _rust_calls_plt |= facts.calls_plt && facts.has_other_path;
        for (const std::uint32_t used : std::set(facts.uses.begin(), facts.uses.end())) {
          ++callers[used];
        }
      }
    }
    for (std::size_t position = 0; position < _order.size(); ++position) {
      _facts[position].is_called_only_by_rust |=
          _order[position]->name.empty() && is_rust(position) && callers[position] >= many_callers;
    }
  }

  // Functions that clean up after a panic share the unwind entry that names Rust's own handler.
  void mark_by_personality() {
    std::set<std::size_t> entries;
    for (const bool are_known : {false, true}) {
      for (const UnwindRecord& record : _binary.unwind_records) {
        const auto found =
            record.has_personality ? _positions.find(record.address) : _positions.end();
        if (found != _positions.end() && is_rust(found->second)) {
          entries.insert(record.common_entry);
        } else if (found != _positions.end() && are_known &&
                   entries.contains(record.common_entry)) {
          _order[found->second]->language = Language::rust;
        }
      }
    }
  }

  // The library follows all other crates, and never calls them. So it starts with the first
  // function that its code for backtraces leads to. Libraries of C may lie between its last parts.
  void find_std() {
    std::size_t after_crates = 0;
    for (std::size_t position = 0; position < _order.size(); ++position) {
      if (_facts[position].has_other_path || _order[position]->is_main) {
        after_crates = position + 1;
        _std_start = _order.size();
      } else if (_facts[position].is_surely_std) {
        _std_start = std::min(_std_start, position);
      }
    }
    for (bool has_grown = true; std::exchange(has_grown, false);) {
      for (std::size_t position = _order.size(); position-- > _std_start;) {
        for (const std::uint32_t used :
             is_rust(position) ? _facts[position].uses : std::vector<std::uint32_t>()) {
          _facts[used].is_called_only_by_rust |= is_shim(*_order[used]) && is_open(used);
          has_grown |= used >= after_crates && !is_shim(*_order[used]) && add_to_std(used);
        }
      }
    }
  }

  // rustc makes main itself, only to pass the program's own on to the library. Link-time
  // optimisation may inline the library's part.
  void mark_made_main() {
    const auto starts_program = [&](std::uint32_t used) {
      return contains(_order[used]->name, "__rust_begin_short_backtrace");
    };
    for (std::size_t position = 0; position < _order.size(); ++position) {
      if (Function& function = *_order[position];
          function.is_main && is_rust(position) &&
          (function.size <= 64 || std::ranges::any_of(_facts[position].uses, starts_program))) {
        function.owner = Owner::startup;
      }
    }
  }

  // Link-time optimisation mixes the library's functions with the others, and only names in the
  // newer form tell them apart.
  void mark_std_by_names() {
    const auto is_of_std = [&](const Crate& crate) {
      return _crates_of_std.contains(crate.id) || crate.name == "std" || crate.name == "core" ||
             crate.name == "alloc";
    };
    for (Function* function : _order) {
      const std::vector<Crate> crates = crates_in(function->name);
      if ((!crates.empty() && std::ranges::all_of(crates, is_of_std)) ||
          function->name == "rust_eh_personality" || function->name.starts_with("__rdl_")) {
        function->language = Language::rust;
        function->owner = Owner::runtime;
      }
    }
  }

  // Returns whether that was not known. The library has a few functions with names like C's.
  bool add_to_std(std::size_t position) {
    Function& function = *_order[position];
    if (!is_open(position) && !is_rust(position) && !contains(function.name, "rust_")) {
      return false;
    }
    _std_start = std::min(_std_start, position);
    function.language = Language::rust;
    return !std::exchange(_facts[position].is_used_by_std, true);
  }

  // The allocator's entry points are made for the program, and only jump on.
  static bool is_shim(const Function& function) { return function.size <= 16; }

  // In a program that rustc has linked, C hardly calls Rust by name at all.
  void mark_callers() {
    constexpr unsigned most_passes = 8;
    for (unsigned pass = 0; pass < most_passes && (pass == 0 || has_main_in_rust()); ++pass) {
      for (std::size_t position = 0; position < _order.size(); ++position) {
        const bool may_be_any = pass > 0 && is_open(position) && !shows_c(position);
        if (_order[position]->language <= Language::c &&
            std::ranges::any_of(_facts[position].uses, [&](std::uint32_t used) {
              return _facts[used].is_called_only_by_rust || _facts[used].is_used_by_std ||
                     (may_be_any && is_rust(used));
            })) {
          _order[position]->language = Language::rust;
        }
      }
    }
  }

  // A few nameless functions between two of Rust's are Rust too. A longer stretch may be a library
  // in C, and so may one that calls through the PLT where Rust does not. If main is Rust's, so is
  // the first object.
  void fill_gaps() {
    const std::size_t longest_gap = _rust_calls_plt || _binary.is_static() ? 40 : 200;
    bool follows_rust = has_main_in_rust();
    std::size_t start = 0;
    for (std::size_t position = 0; position < _order.size(); ++position) {
      if (is_open(position) && !shows_c(position)) {
        continue;
      }
      for (std::size_t open = start;
           follows_rust && is_rust(position) && open < position && position - start <= longest_gap;
           ++open) {
        _order[open]->language = Language::rust;
      }
      follows_rust = is_rust(position);
      start = position + 1;
    }
  }

  Binary& _binary;
  std::vector<Function*> _order;
  std::set<std::string_view> _crates_of_std; // by their ids
  std::vector<Facts> _facts;
  std::unordered_map<Address, std::size_t> _positions;
  std::unordered_map<Address, Address> _slots; // what the GOT holds
  std::size_t _std_start = SIZE_MAX;           // the position of the standard library
  bool _rust_calls_plt = false;
};

} // namespace

void mark_rust_code(Binary& binary, CodeReader& reader) {
  RustFinder(binary, reader).run();
}

} // namespace flagcost::binary
