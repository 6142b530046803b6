// Reads from and writes to a LevelDB database, in loops that flagcost measures.
//
//   client make FOLDER          makes the database
//   client run FOLDER [ROW]...  runs the rows on a copy of it, ./db, and those named as well
//
// With --small first, both work on a database of another shape, such as a profile can be made from.

#include <flagcost.h>
#include <leveldb/db.h>
#include <leveldb/write_batch.h>

#include <array>
#include <filesystem>
#include <memory>
#include <set>

namespace {

namespace fs = std::filesystem;

std::uint64_t stored_entries = 100'000;
std::size_t value_size = 100;
constexpr std::uint64_t buffered_entries = 2000;

void require(bool condition, const std::string& failure) {
  if (!condition) {
    std::fprintf(stderr, "self-check failed: %s\n", failure.c_str());
    std::exit(1);
  }
}

void require(const leveldb::Status& status) {
  if (!status.ok()) {
    require(false, status.ToString());
  }
}

// The key is the entry's number in 16 hexadecimal digits. The value starts with it.
class Entry {
public:
  explicit Entry(std::uint64_t number) {
    _bytes.fill('v');
    for (std::size_t digit = key_size; digit-- > 0; number >>= 4U) {
      _bytes[digit] = static_cast<char>('a' + (number & 15U));
    }
  }
  leveldb::Slice key() const { return {_bytes.data(), key_size}; }
  leveldb::Slice value() const { return {_bytes.data(), value_size}; }

private:
  static constexpr std::size_t key_size = 16;
  std::array<char, 100> _bytes{};
};

class Random {
public:
  explicit Random(std::uint64_t seed) : _state(seed) {}
  std::uint64_t below(std::uint64_t limit) {
    _state = _state * 6364136223846793005U + 1442695040888963407U;
    return (_state >> 32U) * limit >> 32U;
  }

private:
  std::uint64_t _state;
};

// The write buffer is larger than all that is written, so no compaction runs beside a timed loop.
// Reusing the logs spares the opening its waits for the disk.
std::unique_ptr<leveldb::DB> open_database(const std::string& folder) {
  leveldb::Options options;
  options.create_if_missing = true;
  options.reuse_logs = true;
  options.write_buffer_size = std::size_t{64} << 20U;
  leveldb::DB* database = nullptr;
  require(leveldb::DB::Open(options, folder, &database));
  return std::unique_ptr<leveldb::DB>(database);
}

void write_in_one_batch(leveldb::DB& database, std::uint64_t first, std::uint64_t count,
                        std::uint64_t step) {
  leveldb::WriteBatch batch;
  for (std::uint64_t done = 0; done < count; ++done) {
    const Entry entry(first + done * step);
    batch.Put(entry.key(), entry.value());
  }
  require(database.Write({}, &batch));
}

// The tables never change, so all runs share them. They then need the cache of one database and not
// of several, as a run that is alone would.
void copy_database(const fs::path& original, const fs::path& copy) {
  fs::create_directory(copy);
  for (const auto& file : fs::directory_iterator(original)) {
    const bool is_table = file.path().extension() == ".ldb";
    fs::copy(file, copy / file.path().filename(),
             is_table ? fs::copy_options::create_symlinks : fs::copy_options::none);
  }
}

// Each run reads other keys. With the same ones, it would find them in the processor's cache, where
// the variant before it had just put them.
void run_reads(leveldb::DB& database) {
  Random random(static_cast<std::uint64_t>(getpid()));
  std::string value;
  bool all_right = true;
  const auto get = [&](std::uint64_t number) {
    const Entry entry(number);
    require(database.Get({}, entry.key(), &value));
    all_right = all_right && entry.value() == value;
  };
  for (std::uint64_t number = 0; number < stored_entries; number += 512) {
    get(number); // opens each table and maps its pages
  }
  while (flagcost_slice("readrandom") != 0) {
    get(random.below(stored_entries));
  }
  for (std::uint64_t number = 0; number < stored_entries / 100; number += 8) {
    get(number);
  }
  while (flagcost_slice("readhot") != 0) {
    get(random.below(stored_entries / 100));
  }
  while (flagcost_slice("seekrandom") != 0) {
    const Entry entry(random.below(stored_entries));
    const std::unique_ptr<leveldb::Iterator> iterator(database.NewIterator({}));
    iterator->Seek(entry.key());
    all_right = all_right && iterator->Valid() && iterator->key() == entry.key();
  }
  require(all_right, "a read gave another entry than the one that was stored");
}

// Every run writes the same, so that their logs can be compared.
void run_writes(leveldb::DB& database, const std::set<std::string>& requested) {
  Random random(1);
  const auto put = [&](std::uint64_t number, const leveldb::WriteOptions& options = {}) {
    const Entry entry(number);
    require(database.Put(options, entry.key(), entry.value()));
  };

  for (std::uint64_t number = 2 * stored_entries; flagcost_slice("fillseq") != 0; ++number) {
    put(number);
  }
  // The buffer of a database in use is partly full, also among the keys that come next.
  write_in_one_batch(database, stored_entries, buffered_entries, stored_entries / buffered_entries);
  while (flagcost_slice("fillrandom") != 0) {
    put(stored_entries + random.below(stored_entries));
  }
  write_in_one_batch(database, 0, buffered_entries, stored_entries / buffered_entries);
  while (flagcost_slice("overwrite") != 0) {
    put(random.below(stored_entries));
  }
  while (requested.contains("deleterandom") && flagcost_slice("deleterandom") != 0) {
    require(database.Delete({}, Entry(random.below(stored_entries)).key()));
  }
  leveldb::WriteOptions synced;
  synced.sync = true;
  while (requested.contains("fillsync") && flagcost_slice("fillsync") != 0) {
    put(stored_entries + random.below(stored_entries), synced);
  }
}

} // namespace

int main(int argc, char** argv) try {
  if (argc > 1 && argv[1] == std::string("--small")) {
    stored_entries = 40'000;
    value_size = 60;
    --argc;
    ++argv;
  }
  const std::string command = argc > 2 ? argv[1] : "";
  if (command == "make") {
    const auto database = open_database(argv[2]);
    for (const std::uint64_t first :
         {0U, 1U}) { // merging the halves gives tables of the usual size
      write_in_one_batch(*database, first, stored_entries / 2, 2);
      database->CompactRange(nullptr, nullptr);
    }
  } else if (command == "run") {
    copy_database(fs::absolute(argv[2]), "db");
    const auto database = open_database("db");
    run_reads(*database);
    run_writes(*database, {argv + 3, argv + argc});
  } else {
    std::fputs("usage: client [--small] make FOLDER, or client [--small] run FOLDER [ROW]...\n",
               stderr);
    return 2;
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
