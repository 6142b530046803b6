#include "audit/inventory/loader_cache.hpp"

#include "audit/inventory/bytes.hpp"
#include "base/support/error.hpp"

#include <climits>

namespace flagcost::inventory {
namespace {

// The file has an old table, a new one, or both in that order. In each, an entry starts with the
// flags and the offsets of the name and the path.
struct CacheLayout {
  std::string_view magic;
  std::size_t count_offset = 0;
  std::size_t header_size = 0;
  std::size_t entry_size = 0;

  std::size_t end_in(std::string_view table) const {
    return header_size + little_endian(table, count_offset, 4) * entry_size;
  }
};

constexpr CacheLayout old_cache{"ld.so-1.7.0", 12, 16, 12};
constexpr CacheLayout new_cache{"glibc-ld.so.cache1.1", 20, 48, 24};

std::string_view cached_text(std::string_view texts, std::size_t offset) {
  const std::string_view rest = slice(texts, offset, PATH_MAX);
  if (rest.find('\0') == std::string_view::npos) {
    fail("is truncated or corrupt: a name lies outside it");
  }
  return rest.substr(0, rest.find('\0'));
}

std::vector<CachedLibrary> read_cache_table(const CacheLayout& layout, std::string_view table,
                                            std::string_view texts) {
  if (layout.end_in(table) > table.size()) {
    fail("is truncated or corrupt: its entries end after the file");
  }
  std::vector<CachedLibrary> libraries;
  for (std::size_t at = layout.header_size; at < layout.end_in(table); at += layout.entry_size) {
    // A new entry goes on with the oldest kernel and the processor's features that it needs.
    const std::string_view entry = table.substr(at, layout.entry_size);
    libraries.push_back({cached_text(texts, little_endian(entry, 4, 4)),
                         cached_text(texts, little_endian(entry, 8, 4)),
                         static_cast<std::uint32_t>(little_endian(entry, 0, 4)),
                         entry.find_first_not_of('\0', 12) != std::string_view::npos});
  }
  return libraries;
}

} // namespace

std::vector<CachedLibrary> read_loader_cache(std::string_view content) {
  if (content.starts_with(old_cache.magic)) {
    const std::size_t end = old_cache.end_in(content);
    const std::string_view next = slice(content, (end + 7) / 8 * 8);
    return next.starts_with(new_cache.magic)
               ? read_cache_table(new_cache, next, next)
               : read_cache_table(old_cache, content, slice(content, end));
  }
  if (!content.starts_with(new_cache.magic)) {
    fail("is no cache that ldconfig wrote");
  }
  return read_cache_table(new_cache, content, content);
}

} // namespace flagcost::inventory
