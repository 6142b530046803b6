#include "audit/binary/owners/owners.hpp"

#include <set>

namespace flagcost::binary {
namespace {

// Gives each cold part the owner of its parent. Local names can repeat, so all functions with the
// parent's name must agree.
void mark_cold_parts(Binary& binary) {
  std::map<std::string_view, std::vector<Function*>> parts; // by their parent's name
  for (Function& function : binary.functions) {
    if (const std::size_t suffix = function.name.find(".cold"); suffix != std::string_view::npos) {
      parts[function.name.substr(0, suffix)].push_back(&function);
    }
  }
  std::map<std::string_view, std::set<Owner>> owners;
  for (const Symbol& symbol : binary.symbols) {
    if (!parts.contains(symbol.name)) {
      continue;
    }
    if (const Function* parent = binary.function_at(symbol.address)) {
      owners[symbol.name].insert(parent->owner);
    }
  }
  for (const auto& [parent, found] : owners) {
    for (Function* part : parts[parent]) {
      part->owner = found.size() == 1 ? *found.begin() : part->owner;
    }
  }
}

// Relies on the order of the linker's input, in which the runtime libraries mostly follow the
// program's objects.
struct OwnerFinder {
  Binary& binary;
  CodeReader& reader;
  StartupCode startup = reader.find_startup_code();
  std::vector<Function*> link_order = link_order_of(binary);

  std::span<const Symbol> aliases(const Function& function) const {
    return binary.symbols_at(function.address);
  }

  bool is_startup(const Function& function) {
    const std::string_view section = binary.section_at(function.address)->name;
    // With fixed addresses, an empty _dl_relocate_static_pie follows _start.
    const bool follows_entry = binary.fixed_addresses && startup.entry.end != 0 &&
                               function.address - startup.entry.end < 16;
    return section == ".init" || section == ".fini" || startup.entry.holds(function.address) ||
           startup.constructors.holds(function.address) || names_startup_function(function.name) ||
           (follows_entry && reader.only_returns(function));
  }

  // The owner that the function's own names and code show, without regard to its neighbours.
  Owner owner_by_itself(const Function& function) {
    if (is_startup(function)) {
      return Owner::startup;
    }
    // A library that exports such a helper is the runtime itself, and the subject of the audit.
    const auto names = function.name.empty() ? std::span<const Symbol>() : aliases(function);
    const bool helper = std::ranges::any_of(names, names_runtime_helper) &&
                        std::ranges::none_of(names, &Symbol::exported);
    return helper || reader.is_runtime_helper(function) ? Owner::runtime : Owner::program;
  }

  void mark_runtime(std::size_t first, std::size_t end) {
    const auto range = std::span(link_order).subspan(first, end - first);
    if (std::ranges::any_of(range, &Function::is_main)) {
      return; // the link order is not the one that was assumed
    }
    for (Function* function : range) {
      function->owner = function->owner == Owner::program ? Owner::runtime : function->owner;
    }
  }

  // The runtimes of sanitizers are linked whole, ahead of the program.
  void mark_sanitizer_runtime() {
    std::size_t first = link_order.size();
    std::size_t end = 0;
    for (std::size_t i = 0; i < link_order.size(); ++i) {
      if (std::ranges::any_of(aliases(*link_order[i]), names_sanitizer_runtime, &Symbol::name)) {
        first = std::min(first, i);
        end = i + 1;
      }
    }
    mark_runtime(std::min(first, end), end);
  }

  void mark_c_library() {
    const auto found = std::ranges::find(link_order, startup.libc_start, &Function::address);
    if (found == link_order.end()) {
      return;
    }
    const auto start = static_cast<std::size_t>(found - link_order.begin());
    const std::size_t own = first_helper_of(start, start + 1);
    const std::size_t first = first_helper_of(last_named_like_library(own, -1), own + 1);
    mark_runtime(first, start);
    mark_static_libc(binary, reader, std::span(link_order).subspan(own), startup);
    if (!binary.has_names) {
      mark_callees_of_libc(first);
      // The first pass took libgcc for the program, and so also the parts of libc that it uses.
      mark_static_libc(binary, reader, std::span(link_order).subspan(own), startup);
    }
  }

  // Two kinds of the runtime's code lie before libc, whose first function has this index. Cold
  // functions such as abort lie ahead of the start-up code. And mold keeps libgcc before libc. That
  // shows in the calls by which crtbegin.o registers the unwind records.
  void mark_callees_of_libc(std::size_t libc) {
    constexpr std::size_t widest_gap = 32;
    std::set<Address> called;
    const auto add_callees = [&](const Function& function) {
      for (const AddressUse& use : reader.addresses_used_by(function)) {
        if (use.kind == AddressUse::Kind::branch &&
            !Range{function.address, function.end()}.holds(use.address)) {
          called.insert(use.address);
        }
      }
    };
    const auto is_called = [&](const Function* function) {
      return called.contains(function->address);
    };
    const auto before = std::span(link_order).first(libc);
    for (const Function& function : binary.functions) {
      if (startup.constructors.holds(function.address)) {
        add_callees(function);
      }
    }
    const bool libgcc_is_before = std::ranges::any_of(before, [&](const Function* one) {
      return is_called(one) && one->owner == Owner::program;
    });
    for (const Function& function : binary.functions) {
      if (function.owner == Owner::runtime) {
        add_callees(function);
      }
    }
    std::size_t libgcc = libc;
    if (libgcc_is_before) {
      for (std::size_t index = libc;
           index > 0 && libgcc - index < widest_gap && !before[index - 1]->is_main; --index) {
        for (; is_called(before[index - 1]) && libgcc >= index; --libgcc) {
          add_callees(*before[libgcc - 1]);
        }
      }
    }
    mark_runtime(libgcc, libc);
    for (Function& function : binary.functions) {
      if (function.address < startup.entry.start && function.owner == Owner::program &&
          !function.is_main && is_called(&function)) {
        function.owner = Owner::runtime;
      }
    }
  }

  void mark_cxx_library() {
    if (!binary.has_names || !find_by(link_order, "__gxx_personality_v0", &Function::name)) {
      return;
    }
    for (std::size_t i = 0; i < link_order.size(); ++i) {
      if (std::ranges::any_of(aliases(*link_order[i]), names_cxx_runtime)) {
        const std::size_t end = last_named_like_library(i, 1) + 1;
        mark_runtime(first_helper_of(i, i + 1), end);
        i = end - 1;
      }
    }
  }

  // Extends the runtime's stretch [first, end) backwards, and returns its new start. A function
  // just before it belongs to it if it has only local or reserved names and the stretch refers to
  // it.
  std::size_t first_helper_of(std::size_t first, std::size_t end) {
    std::set<Address> reached;
    for (; first > 0; --first) {
      const Function& previous = *link_order[first - 1];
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
        for (const AddressUse& use : reader.addresses_used_by(*link_order[end - 1])) {
          reached.insert(use.address);
        }
      }
      // A cold part is reached from before it, and gets its parent's owner in the end.
      if (!reached.contains(previous.address) && !contains(previous.name, ".cold")) {
        break;
      }
    }
    return first;
  }

  // Walks from a function of the runtime through its neighbours from libgcc, libm and libstdc++,
  // and returns the last one. Local functions and reserved names may be the program's, so they
  // count only where they lie between two functions that are certainly the runtime's.
  std::size_t last_named_like_library(std::size_t last, int direction) const {
    const auto step = static_cast<std::size_t>(direction);
    for (std::size_t i = last + step; i < link_order.size() && binary.has_names; i += step) {
      const auto names = aliases(*link_order[i]);
      if (link_order[i]->is_main || link_order[i]->address == startup.libc_start) {
        break;
      }
      if (std::ranges::any_of(names, names_cxx_runtime) ||
          (binary.is_static() ? names_c_runtime(names) : names_unwinder(names))) {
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
};

} // namespace

// GNU ld moves cold code to the front, but keeps unwind records in order. lld and gold group the
// records by their common entry; then the addresses within .text are the better guide.
std::vector<Function*> link_order_of(Binary& binary) {
  std::vector<Function*> link_order;
  const bool grouped =
      std::ranges::is_sorted(binary.unwind_records, {}, &UnwindRecord::common_entry) &&
      std::ranges::any_of(binary.unwind_records, &UnwindRecord::has_personality);
  for (const UnwindRecord& record : binary.unwind_records) {
    Function* function = binary.function_at(record.address);
    if (!function || function->address != record.address || function->owner == Owner::plt) {
      continue;
    }
    const std::string_view section = binary.section_at(record.address)->name;
    if (!grouped || section == ".text" || section.starts_with("__libc_")) {
      link_order.push_back(function);
    }
  }
  if (grouped) {
    std::ranges::sort(link_order);
  }
  return link_order;
}

void assign_owners(Binary& binary, CodeReader& reader) {
  OwnerFinder finder{binary, reader};
  for (Function& function : binary.functions) {
    function.is_main |= function.address == finder.startup.main;
    if (function.owner == Owner::program) {
      function.owner = finder.owner_by_itself(function);
    }
  }
  if (binary.kind == BinaryKind::executable) {
    finder.mark_sanitizer_runtime();
    finder.mark_cxx_library();
    finder.mark_c_library();
    if (binary.is_static() && finder.startup.libc_start == 0) {
      mark_static_musl(binary, reader);
    }
    mark_cold_parts(binary);
  }
}

} // namespace flagcost::binary
