#pragma once

#include "base/model/explanation.hpp"
#include "base/support/enum_json.hpp"

#include <set>

// What the program flagcost-constructs finds in one source file. It prints a ParsedFile as JSON.
namespace flagcost::explain {

// Something in the source that an instruction was compiled from, such as a virtual call.
struct Construct {
  std::string file;
  unsigned line = 0;
  unsigned column = 0;
  ConstructKind kind = ConstructKind::code;
  std::string detail;
  std::string callee; // the symbol of a virtual method, or the id of a function pointer

  auto operator<=>(const Construct&) const = default;
};

struct SourceRange {
  std::pair<unsigned, unsigned> first; // line and column
  std::pair<unsigned, unsigned> last;

  auto operator<=>(const SourceRange&) const = default;
  bool has_line(unsigned line) const { return first.first <= line && line <= last.first; }
  // The column 0 stands for any.
  bool has_place(unsigned line, unsigned column) const {
    return column == 0 ? has_line(line)
                       : first <= std::pair(line, column) && std::pair(line, column) <= last;
  }
};

struct ParsedConstruct {
  SourceRange range;
  Construct construct;
  SourceRange function; // the function that contains it
  bool in_system_header = false;

  auto operator<=>(const ParsedConstruct&) const = default;
};

// A function, a loop or a local variable of the project.
struct SourceItem {
  enum class Kind : std::uint8_t { function, loop, variable };

  std::string file;
  SourceRange range;
  Kind kind = Kind::function;
  std::string name;
  std::pair<unsigned, unsigned> place;  // of its name
  std::size_t attribute_offset = 0;     // where an attribute can be put into the file, plus 1
  std::size_t gcc_attribute_offset = 0; // the same for gcc, which wants a lambda's elsewhere
  // The rest is for a variable. The memory of an alloca counts as one.
  std::uint64_t bytes = 0;   // is 0 if its length varies
  bool has_no_value = false; // its definition leaves some or all of it as the stack was
  bool has_array = false;
  bool is_pointed_to = false; // as far as its definition and `&` show

  auto operator<=>(const SourceItem&) const = default;
};

// The id of a function pointer starts with this if no other source file can assign to the pointer.
constexpr std::string_view local_pointer_prefix = "local ";

// What is assigned to a function pointer: a function, another pointer, or something unknown.
struct PointerValue {
  std::string id;       // tells functions and pointers apart; is empty for an unknown value
  std::string function; // the name, if the value is a function

  auto operator<=>(const PointerValue&) const = default;
};

// For the id of each function pointer, all that is assigned to it.
using PointerValues = std::map<std::string, std::set<PointerValue>>;

struct ParsedFile {
  std::vector<ParsedConstruct> constructs; // their files are absolute paths
  PointerValues pointers;
  std::vector<SourceItem> items; // their files are absolute paths too
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Construct, file, line, column, kind, detail, callee)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SourceRange, first, last)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ParsedConstruct, range, construct, function, in_system_header)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PointerValue, id, function)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SourceItem, file, range, kind, name, place, attribute_offset,
                                   gcc_attribute_offset, bytes, has_no_value, has_array,
                                   is_pointed_to)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ParsedFile, constructs, pointers, items)

} // namespace flagcost::explain
