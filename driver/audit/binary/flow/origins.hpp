#pragma once

#include "audit/binary/flow/step.hpp"

// Follows a value backwards, through copies and slots of the frame, to the steps that made it.
namespace flagcost::binary {

// A call may never return, and a computed jump may lead anywhere. So a path through either may be
// one that the program never takes. A near path has neither.
enum class Distance : std::uint8_t { near, far };

struct Origin {
  Step step;             // of the kind `exit` if the value comes from outside the function
  std::size_t index = 0; // where its operands are read
  Distance distance = Distance::near;
};

class OriginFinder {
public:
  // The instructions at `stops` count as origins even where they look like a copy.
  OriginFinder(std::span<const Step> steps, const CallingConvention& convention,
               std::span<const Address> stops);

  // The origins of what `use` would read if it stood at this index. It is a copy or a load. The
  // nearest origins come first.
  std::vector<Origin> find(const Step& use, std::size_t index, Distance farthest);
  // The searches of one function share a limit on their work. Past it, they find nothing.
  bool is_exhausted() const { return _work_left == 0; }

private:
  // A register, or the slot at an offset from it.
  struct Location {
    Register number = no_register;
    std::optional<std::int64_t> offset;

    auto operator<=>(const Location&) const = default;
  };

  struct Path {
    std::size_t index = 0;
    Location location;
    Distance distance = Distance::near;

    auto operator<=>(const Path&) const = default;
  };

  static constexpr std::uint32_t none = UINT32_MAX;

  struct Node {
    Registers written = 0; // by its block up to here
    std::uint32_t block_start = 0;
    std::uint32_t first_jump = none; // that leads here
    std::uint32_t next_jump = none;  // to the same place as this one
    std::uint32_t last_visit = none; // in the current search
    bool has_call = false;           // in its block up to here
    bool starts_block = false;
  };

  struct Visit {
    Path path;
    std::uint32_t earlier = none; // at the same step
  };

  bool visit(const Path& path);
  std::optional<Location> copied_by(const Step& step) const;
  void go_before(Path path);
  void walk(Path path);
  bool pass_register(Path& path);
  bool pass_slot(Path& path);

  std::span<const Step> _steps;
  CallingConvention _convention;
  std::span<const Address> _stops;
  std::vector<Node> _nodes; // one for each step, and one more that stands for all cases of switches
  std::vector<std::size_t> _computed_jumps;
  std::size_t _work_left;

  // The state of one search.
  Distance _farthest = Distance::near;
  std::vector<Path> _paths;
  std::vector<Visit> _visits;
  std::vector<Origin> _origins;
};

// A step that only reads this register.
constexpr Step copy_of(Register number) {
  return {.kind = Step::Kind::add, .source = number};
}

} // namespace flagcost::binary
