#pragma once

#include "audit/inventory/archive_reader.hpp"

#include <map>

namespace flagcost::inventory {

// The start of an RPM package. Its methods throw Error with a text that continues the file's name.
class RpmHeader {
public:
  using TakeMember = std::function<void(const MemberHeader&, const Bytes::Fill& data)>;

  explicit RpmHeader(Bytes& package);

  std::uint64_t payload_start() const { return _payload_start; }

  // Format 6, and format 4 if a file has 4 GiB, store only a number before each file's data, and
  // leave the rest to the header. This reads such a payload, and returns the offset of its trailer,
  // which is that of an ordinary cpio archive.
  std::uint64_t read_payload(Bytes& payload, std::uint64_t start, const TakeMember& take) const;

private:
  // Where the values of one tag lie.
  struct Field {
    std::uint64_t type = 0;
    std::uint64_t offset = 0;
    std::uint64_t count = 0;
  };

  struct File {
    MemberHeader header;
    bool is_ghost = false; // it belongs to the package, but is not shipped
  };

  std::vector<std::uint64_t> numbers(std::uint64_t tag) const;
  std::vector<std::string_view> texts(std::uint64_t tag) const;
  std::vector<File> files() const;

  std::map<std::uint64_t, Field> _fields; // by tag
  std::string _values;
  std::uint64_t _payload_start = 0;
};

} // namespace flagcost::inventory
