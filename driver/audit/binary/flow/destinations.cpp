#include "audit/binary/flow/destinations.hpp"

#include "audit/binary/flow/origins.hpp"

namespace flagcost::binary {
namespace {

class DestinationFinder {
public:
  DestinationFinder(const BranchInput& input, Body& body)
      : _input(input), _body(body), _binary(*body.binary), _found(body.destinations),
        _places(transformed(input.formed, &FormedAddress::place)),
        _origins(input.steps, convention_of(input, body), _places) {}

  void run() {
    std::set<Address> without_pointer;
    for (const IndirectBranch& branch : _input.branches) {
      if (!follow(branch)) {
        without_pointer.insert(branch.address);
      }
    }
    doubt_computed_labels();
    // The cases of a switch count from a label, to which nothing need jump.
    std::erase_if(_body.taken_addresses, [&](Address address) {
      return _body.function->address != address && std::ranges::count(_table_bases, address) > 0;
    });
    std::erase_if(_body.pointer_branches,
                  [&](const PointerBranch& one) { return without_pointer.contains(one.address); });
    // A resolved branch refers to its target, and no longer to the thunk that it goes through.
    std::erase_if(_body.references,
                  [&](const SymbolUse& use) { return _replaced.contains(use.address); });
    append(_body.references, _calls);
    std::ranges::sort(_body.references, {},
                      [](const SymbolUse& use) { return std::pair(use.address, use.name); });
  }

private:
  using enum Step::Kind;

  static CallingConvention convention_of(const BranchInput& input, const Body& body) {
    CallingConvention convention = input.convention;
    convention.frame_pointer =
        body.stack.has_frame_pointer ? convention.frame_pointer : no_register;
    return convention;
  }

  // Returns whether the branch may go through a pointer.
  bool follow(const IndirectBranch& branch) {
    const auto step = std::ranges::upper_bound(_input.steps, branch.address, {}, &Step::address);
    const auto origins =
        _origins.find(branch.target, static_cast<std::size_t>(step - _input.steps.begin()) - 1,
                      _places.empty() && branch.is_call ? Distance::near : Distance::far);
    bool has_pointer = origins.empty();
    _found.has_untraced_branch |= origins.empty();
    _names.clear();
    for (const Origin& origin : origins) {
      _followed.insert(origin.index);
      has_pointer |= !add_destination(branch, origin);
    }
    if (_origins.is_exhausted()) {
      add_unread(branch);
    }
    for (const std::string_view name : _names) {
      _calls.push_back({branch.address, name, true, _names.size() > 1});
    }
    return has_pointer || _names.size() > 1;
  }

  // Returns whether the origin is a table or a named function.
  bool add_destination(const IndirectBranch& branch, const Origin& origin) {
    if (const auto sources = formed_behind(origin); !sources.empty()) {
      for (const FormedAddress* formed : sources) {
        add_formed(branch, *formed);
      }
      // In an object, a load from an import may be that of a variable which holds a pointer.
      return (_binary.is_linked() || origin.step.kind != load) &&
             std::ranges::none_of(sources, &std::string_view::empty, &FormedAddress::name);
    }
    if (const auto address = constant_of(origin)) {
      add_formed(branch, {.address = *address});
      return false;
    }
    if (auto table = table_of(origin)) {
      table->jump = branch.address;
      _table_bases.push_back(table->base);
      if (branch.needs_pad) {
        _found.tables.push_back(*table);
      }
      return true;
    }
    const Step& step = origin.step;
    if (step.kind < call && (step.kind != load || step.also_computes())) {
      _found.has_untraced_branch = true;
      if (is_computed(origin)) {
        add_unread(branch);
      }
    }
    _found.has_pointer_jump |= branch.needs_pad && !branch.is_call;
    return false;
  }

  // An address that is computed from a label, and that no branch here uses, may be stored or passed
  // on for a branch elsewhere.
  void doubt_computed_labels() {
    if (!_body.takes_own_label()) {
      return;
    }
    for (std::size_t index = 0; index < _input.steps.size(); ++index) {
      const Step& step = _input.steps[index];
      if (!step.moves_address() || _followed.contains(index)) {
        continue;
      }
      for (const Origin& operand : operands_of({.step = step, .index = index}, Distance::near)) {
        const FormedAddress* formed = formed_by(operand);
        if (formed && _body.is_own_label(formed->address) &&
            std::ranges::count(_body.taken_addresses, formed->address) > 0) {
          add_unread({step.address});
        }
      }
    }
  }

  void add_unread(const IndirectBranch& branch) {
    _found.has_untraced_branch = true;
    if (branch.needs_pad && !_found.unread_branch) {
      _found.unread_branch = branch.address;
    }
  }

  void add_formed(const IndirectBranch& branch, const FormedAddress& formed) {
    const Function* function = _binary.function_at(formed.address);
    if (!formed.name.empty()) {
      _names.insert(formed.name);
      _replaced.insert({branch.address, formed.place});
    } else if (function && function->address == formed.address) {
      _body.taken_addresses.push_back(formed.address);
    } else if (function && function->owner != Owner::plt && branch.needs_pad) {
      _found.landings.push_back({formed.address, branch.address});
    }
  }

  const FormedAddress* formed_by(const Origin& origin) const {
    return origin.step.kind < call
               ? find_sorted(_input.formed, origin.step.address, &FormedAddress::place)
               : nullptr;
  }

  // The origins of all that a step reads.
  std::vector<Origin> operands_of(const Origin& origin, Distance farthest) {
    const Step& step = origin.step;
    std::vector<Origin> all;
    Registers read = step.clobbers | only(step.source) | only(step.base) | only(step.index);
    for (read &= ~only(no_register); read != 0 && step.kind < call; read &= read - 1) {
      const auto number = static_cast<Register>(std::countr_zero(read));
      append(all, _origins.find(copy_of(number), origin.index, farthest));
    }
    if (step.also_computes()) {
      const Step memory{
          .number = step.number, .kind = load, .base = step.base, .index = step.index};
      append(all, _origins.find(memory, origin.index, farthest));
    }
    return all;
  }

  // The formed addresses that a value comes from. In the large code model, such an address is an
  // offset, which is added to that of the GOT and may then be loaded from.
  std::vector<const FormedAddress*> formed_behind(const Origin& origin) {
    if (const FormedAddress* formed = formed_by(origin)) {
      return {formed};
    }
    std::vector<const FormedAddress*> offsets;
    if (_has_offsets &&
        (origin.step.kind == sum || origin.step.kind == load || origin.step.also_computes())) {
      add_offsets(origin, Distance::near, offsets);
      if (offsets.empty()) {
        add_offsets(origin, Distance::far, offsets);
      }
    }
    return offsets;
  }

  void add_offsets(const Origin& origin, Distance farthest,
                   std::vector<const FormedAddress*>& offsets) {
    const bool is_plain_load = origin.step.kind == load && !origin.step.also_computes();
    for (const Origin& operand : operands_of(origin, farthest)) {
      if (const FormedAddress* formed = formed_by(operand); formed && formed->is_offset) {
        offsets.push_back(formed);
      } else if (is_plain_load && operand.step.kind == sum) {
        add_offsets(operand, farthest, offsets);
      }
    }
  }

  // An address can take several additions to form.
  std::optional<Address> constant_of(const Origin& origin, int additions = 4) {
    if (origin.step.kind == constant) {
      return origin.step.target();
    }
    if (origin.step.kind != add || origin.step.source == no_register || additions == 0) {
      return std::nullopt;
    }
    const auto parts = _origins.find(copy_of(origin.step.source), origin.index, Distance::far);
    const auto rest = parts.size() == 1 ? constant_of(parts.front(), additions - 1) : std::nullopt;
    return rest ? std::optional(*rest + origin.step.target()) : std::nullopt;
  }

  // Returns the address of a table or of its base, which is the same on all paths that the program
  // can take. All near origins must agree. Far ones are asked only if there is no near one.
  std::optional<Address> fixed_address_in(Register number, std::size_t index) {
    for (const Distance distance : {Distance::near, Distance::far}) {
      std::optional<Address> address;
      for (const Origin& origin : _origins.find(copy_of(number), index, distance)) {
        const auto value = address_formed_by(origin);
        if (origin.distance == Distance::near && (!value || (address && value != address))) {
          return std::nullopt;
        }
        address = address ? address : value;
      }
      if (address) {
        return address;
      }
    }
    return std::nullopt;
  }

  // AArch64 forms an address from a page and an offset. One path that gives the page is enough.
  std::optional<Address> address_formed_by(const Origin& origin) {
    const FormedAddress* formed = formed_by(origin);
    std::optional<Address> address = formed ? formed->address : constant_of(origin);
    if (!address && origin.step.kind == add) {
      for (const Origin& page : operands_of(origin, Distance::far)) {
        if (!address && page.step.kind == constant && page.step.target() % page_size == 0) {
          address = page.step.target() + origin.step.target();
        }
      }
    }
    return address && (_binary.section_at(*address) || _binary.data_section_at(*address))
               ? address
               : std::nullopt;
  }

  std::optional<JumpTable> table_of(const Origin& origin) {
    const Step& step = origin.step;
    for (const auto& [base, entry] :
         {std::pair(step.source, step.index), {step.index, step.source}}) {
      if (step.kind != sum || base == no_register || entry == no_register) {
        break;
      }
      const auto loads = _origins.find(copy_of(entry), origin.index, Distance::far);
      const Origin* first = loads.empty() ? nullptr : &loads.front();
      if (!first || first->step.kind != load || first->step.base == no_register ||
          first->step.index == no_register || first->step.number != 0 ||
          std::ranges::count(loads, Distance::near, &Origin::distance) > 1) {
        continue;
      }
      auto table = _input.table_format(first->step.address, step.address);
      const auto start = fixed_address_in(first->step.base, first->index);
      const auto from = fixed_address_in(base, origin.index);
      if (table && start && from && !_binary.data_at(*start).empty()) {
        table->address = *start;
        table->base = *from + step.target();
        return table;
      }
    }
    return std::nullopt;
  }

  // Whether arithmetic picks the place. Other changes to a pointer only remove a tag or a
  // signature, and a far origin may be that of some other value.
  bool is_computed(const Origin& origin) {
    const Step& step = origin.step;
    const bool is_near = origin.distance == Distance::near;
    if (is_near && step.moves_address()) {
      return true;
    }
    return std::ranges::any_of(operands_of(origin, Distance::far), [&](const Origin& operand) {
      const Address address = constant_of(operand).value_or(0);
      return address != 0 &&
             (_binary.section_at(address) || (is_near && _binary.data_section_at(address)));
    });
  }

  static constexpr Address page_size = 4096;

  const BranchInput& _input;
  Body& _body;
  const Binary& _binary;
  Destinations& _found;
  std::vector<Address> _places; // of the formed addresses
  OriginFinder _origins;
  bool _has_offsets = std::ranges::any_of(_input.formed, &FormedAddress::is_offset);
  std::set<std::string_view> _names; // of the functions to which the current branch can go
  std::set<std::size_t> _followed;   // the steps that give a branch its target
  std::vector<Address> _table_bases;
  std::vector<SymbolUse> _calls;
  std::set<Address> _replaced; // the places of the references that `_calls` stand for
};

} // namespace

void find_destinations(const BranchInput& input, Body& body) {
  DestinationFinder(input, body).run();
}

} // namespace flagcost::binary
