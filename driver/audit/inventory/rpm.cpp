#include "audit/inventory/rpm.hpp"

#include "base/support/error.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <charconv>

namespace flagcost::inventory {
namespace {

namespace rpm_tag {
constexpr std::uint64_t sizes = 1028;
constexpr std::uint64_t modes = 1030;
constexpr std::uint64_t link_targets = 1036;
constexpr std::uint64_t flags = 1037;
constexpr std::uint64_t devices = 1095;
constexpr std::uint64_t inodes = 1096;
constexpr std::uint64_t folder_numbers = 1116;
constexpr std::uint64_t names = 1117;
constexpr std::uint64_t folders = 1118;
constexpr std::uint64_t long_sizes = 5008;
} // namespace rpm_tag

constexpr std::size_t rpm_entry_size = 16;

[[noreturn]] void refuse_rpm(std::string_view problem) {
  fail("is truncated or corrupt: {}", problem);
}

std::uint64_t rounded_up(std::uint64_t size, std::uint64_t step) {
  return (size + step - 1) / step * step;
}

// The signature and the header are made alike: a magic and two counts, an index, and the values.
struct RpmTable {
  std::uint64_t index = 0;
  std::uint64_t values = 0;
  std::uint64_t end = 0;
};

RpmTable rpm_table_at(Bytes& package, std::uint64_t start) {
  // These are rpm's own limits.
  constexpr std::uint64_t most_entries = 0xffff;
  constexpr std::uint64_t most_bytes = 0x0fffffff;
  const std::string_view intro = package.at(start, rpm_entry_size);
  const std::uint64_t entries = big_endian(intro, 8, 4);
  const std::uint64_t bytes = big_endian(intro, 12, 4);
  const std::uint64_t values = start + rpm_entry_size * (1 + entries);
  if (!intro.starts_with("\x8e\xad\xe8\1") || entries > most_entries || bytes > most_bytes ||
      values + bytes > *package.file_size()) {
    refuse_rpm("its header cannot be read");
  }
  return {start + rpm_entry_size, values, values + bytes};
}

} // namespace

RpmHeader::RpmHeader(Bytes& package) {
  constexpr std::uint64_t lead_size = 96;
  const RpmTable table = rpm_table_at(package, rounded_up(rpm_table_at(package, lead_size).end, 8));
  for (std::uint64_t at = table.index; at < table.values; at += rpm_entry_size) {
    const std::string_view entry = package.at(at, rpm_entry_size);
    _fields[big_endian(entry, 0, 4)] = {big_endian(entry, 4, 4), big_endian(entry, 8, 4),
                                        big_endian(entry, 12, 4)};
  }
  _values = package.at(table.values, table.end - table.values);
  _payload_start = table.end;
}

std::vector<std::uint64_t> RpmHeader::numbers(std::uint64_t tag) const {
  const auto found = _fields.find(tag);
  if (found == _fields.end()) {
    return {};
  }
  // The types 3, 4 and 5 have two, four and eight bytes.
  const auto [type, offset, count] = found->second;
  const std::size_t width = type >= 3 && type <= 5 ? std::size_t{1} << (type - 2) : 0;
  if (width == 0 || offset + count * width > _values.size()) {
    refuse_rpm("its list of files cannot be read");
  }
  std::vector<std::uint64_t> list(count);
  for (std::size_t i = 0; i < count; ++i) {
    list[i] = big_endian(_values, offset + i * width, width);
  }
  return list;
}

std::vector<std::string_view> RpmHeader::texts(std::uint64_t tag) const {
  const auto found = _fields.find(tag);
  const Field field = found == _fields.end() ? Field() : found->second;
  std::vector<std::string_view> list;
  for (std::string_view rest = slice(_values, field.offset); list.size() < field.count;) {
    const std::size_t end = rest.find('\0');
    if (end > longest_member_name) {
      refuse_rpm("its list of files cannot be read");
    }
    list.push_back(rest.substr(0, end));
    rest.remove_prefix(end + 1);
  }
  return list;
}

std::vector<RpmHeader::File> RpmHeader::files() const {
  const auto names = texts(rpm_tag::names);
  const auto folders = texts(rpm_tag::folders);
  const auto folder_numbers = numbers(rpm_tag::folder_numbers);
  const auto modes = numbers(rpm_tag::modes);
  const auto sizes =
      numbers(_fields.contains(rpm_tag::long_sizes) ? rpm_tag::long_sizes : rpm_tag::sizes);
  const std::size_t count = names.size();
  if (folder_numbers.size() != count || modes.size() != count || sizes.size() != count ||
      std::ranges::any_of(folder_numbers, [&](auto number) { return number >= folders.size(); })) {
    refuse_rpm("its list of files cannot be read");
  }
  // The next four lists are optional.
  auto targets = texts(rpm_tag::link_targets);
  auto flags = numbers(rpm_tag::flags);
  auto devices = numbers(rpm_tag::devices);
  auto inodes = numbers(rpm_tag::inodes);
  const bool has_hard_links = !devices.empty();
  targets.resize(count);
  for (auto* list : {&flags, &devices, &inodes}) {
    list->resize(count);
  }

  constexpr std::uint64_t ghost_flag = 1U << 6U;
  std::vector<File> list(count);
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::size_t> latest_names; // by inode
  for (std::size_t i = 0; i < count; ++i) {
    MemberHeader& header = list[i].header;
    header.name = std::string(folders[folder_numbers[i]]).append(names[i]);
    header.is_folder = S_ISDIR(modes[i]);
    header.size = S_ISREG(modes[i]) || S_ISLNK(modes[i]) ? sizes[i] : 0;
    list[i].is_ghost = (flags[i] & ghost_flag) != 0;
    if (S_ISLNK(modes[i])) {
      header.symbolic_link = targets[i];
    }
    if (!has_hard_links || !S_ISREG(modes[i]) || list[i].is_ghost || inodes[i] == 0) {
      continue;
    }
    // Only the last name of a file comes with the data.
    if (const auto [latest, is_first] = latest_names.try_emplace({devices[i], inodes[i]}, i);
        !is_first) {
      MemberHeader& earlier = list[std::exchange(latest->second, i)].header;
      earlier.size = 0;
      header.hard_link = earlier.hard_link.value_or(earlier.name);
    }
  }
  return list;
}

std::uint64_t RpmHeader::read_payload(Bytes& payload, std::uint64_t start,
                                      const TakeMember& take) const {
  constexpr std::string_view magic = "07070X";
  constexpr std::size_t padded_header_size = 16;
  const std::vector<File> listed = files();
  std::vector<bool> was_seen(listed.size());
  std::uint64_t at = start;
  for (payload.forget_before(at); payload.at(at, magic.size()) == magic;
       payload.forget_before(at)) {
    const std::string_view digits = payload.at(at + magic.size(), 8);
    std::size_t number = SIZE_MAX;
    if (std::from_chars(digits.begin(), digits.end(), number, 16).ptr != digits.end() ||
        number >= listed.size() || was_seen[number]) {
      refuse_rpm("its payload does not fit its list of files");
    }
    was_seen[number] = true;
    at += padded_header_size;
    const std::uint64_t end = at + listed[number].header.size;
    take(listed[number].header, [&](std::span<char> buffer) {
      payload.forget_before(at);
      const std::size_t size =
          payload.at(at, std::min(buffer.size(), end - at)).copy(buffer.data(), buffer.size());
      at += size;
      return size;
    });
    at = start + rounded_up(end - start, 4);
  }
  for (std::size_t i = 0; i < listed.size(); ++i) {
    if (!was_seen[i] && !listed[i].is_ghost) {
      refuse_rpm(fmt::format("its payload lacks {}", listed[i].header.name));
    }
  }
  if (payload.at(at, 6) != "070701") {
    refuse_rpm("the end of its payload is missing");
  }
  return at;
}

} // namespace flagcost::inventory
