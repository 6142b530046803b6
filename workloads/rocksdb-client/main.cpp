// Reads from and writes to a RocksDB database, in loops that flagcost measures.
//
//   client make FOLDER  makes the database
//   client run FOLDER   runs the rows on it, which changes it

#include <flagcost.h>
#include <rocksdb/db.h>

#include <array>
#include <cinttypes>
#include <memory>
#include <vector>

namespace {

constexpr std::uint64_t entries = 100'000;

void require(bool condition, const char* failure) {
  if (!condition) {
    std::fprintf(stderr, "self-check failed: %s\n", failure);
    std::exit(1);
  }
}

void require(const rocksdb::Status& status) {
  if (!status.ok()) {
    require(false, status.ToString().c_str());
  }
}

// The key is the entry's number in 16 letters. The value is 100 bytes: the key, and then a letter
// that tells how often the entry has been written.
class Entry {
public:
  Entry(std::uint64_t number, std::uint8_t version) {
    _bytes.fill(static_cast<char>('a' + version % 26));
    for (std::size_t digit = key_size; digit-- > 0; number >>= 4U) {
      _bytes[digit] = static_cast<char>('a' + (number & 15U));
    }
  }
  rocksdb::Slice key() const { return {_bytes.data(), key_size}; }
  rocksdb::Slice value() const { return {_bytes.data(), _bytes.size()}; }

private:
  static constexpr std::size_t key_size = 16;
  std::array<char, 100> _bytes{};
};

// The write buffer is larger than all that is written, so nothing runs beside a timed loop.
std::unique_ptr<rocksdb::DB> open_database(const std::string& folder, bool is_new) {
  rocksdb::Options options;
  options.create_if_missing = is_new;
  options.compression = rocksdb::kNoCompression;
  options.max_file_opening_threads = 1;
  rocksdb::DB* database = nullptr;
  require(rocksdb::DB::Open(options, folder, &database));
  return std::unique_ptr<rocksdb::DB>(database);
}

void fill(rocksdb::DB& database) {
  rocksdb::WriteBatch batch;
  for (std::uint64_t number = 0; number < entries; ++number) {
    const Entry entry(number, 0);
    require(batch.Put(entry.key(), entry.value()));
  }
  require(database.Write({}, &batch));
  require(database.CompactRange({}, nullptr, nullptr));
}

void run_rows(rocksdb::DB& database) {
  std::vector<std::uint8_t> versions(entries);
  std::uint64_t state = 1;
  std::uint64_t checksum = 0;
  std::string value;
  const auto any_entry = [&] {
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (state >> 32U) * entries >> 32U;
  };
  const auto get = [&](std::uint64_t number) {
    const Entry entry(number, versions[number]);
    require(database.Get({}, entry.key(), &value));
    require(entry.value() == value, "a read gave another value than the last that was written");
    checksum = checksum * 31 + static_cast<std::uint64_t>(value[15] + value.back());
  };
  const auto put = [&](std::uint64_t number) {
    const Entry entry(number, ++versions[number]);
    require(database.Put({}, entry.key(), entry.value()));
  };

  // A database in use has a full block cache and a write buffer that is not empty.
  for (std::uint64_t number = 0; number < entries; number += 32) {
    get(number);
    put(number);
  }
  while (flagcost_slice("readrandom") != 0) {
    get(any_entry());
  }
  while (flagcost_slice("readwhilewriting") != 0) {
    put(any_entry());
    for (int read = 0; read < 4; ++read) {
      get(any_entry());
    }
  }
  std::printf("checksum: %016" PRIx64 "\n", checksum);
}

} // namespace

int main(int argc, char** argv) try {
  const std::string command = argc == 3 ? argv[1] : "";
  if (command == "make") {
    fill(*open_database(argv[2], true));
  } else if (command == "run") {
    run_rows(*open_database(argv[2], false));
  } else {
    std::fputs("usage: client make FOLDER, or client run FOLDER\n", stderr);
    return 2;
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
