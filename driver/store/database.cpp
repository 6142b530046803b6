#include "store/database.hpp"

#include "support/error.hpp"

#include <sqlite3.h>

namespace flagcost {

std::int64_t Database::Row::integer(int column) const {
  return sqlite3_column_int64(_statement, column);
}

double Database::Row::real(int column) const {
  return sqlite3_column_double(_statement, column);
}

std::string Database::Row::text(int column) const {
  const unsigned char* text = sqlite3_column_text(_statement, column);
  return {text, text + sqlite3_column_bytes(_statement, column)};
}

Database::Database(const fs::path& path, Access access) {
  constexpr int busy_timeout_ms = 30'000;
  sqlite3* connection = nullptr;
  // The path is made absolute, so that SQLite cannot take it for ":memory:" or a URI.
  const int code = sqlite3_open_v2(
      fs::absolute(path).c_str(), &connection,
      SQLITE_OPEN_NOMUTEX | (access == Access::read ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE),
      nullptr);
  _connection.reset(connection, sqlite3_close);
  check(code);
  sqlite3_busy_timeout(connection, busy_timeout_ms);
}

void Database::check(int code) const {
  if (code != SQLITE_OK && code != SQLITE_DONE) {
    fail("{}", sqlite3_errmsg(_connection.get()));
  }
}

void Database::run_script(const std::string& statements) {
  check(sqlite3_exec(_connection.get(), statements.c_str(), nullptr, nullptr, nullptr));
}

void Database::run(const char* statement, const std::vector<Value>& values,
                   const std::function<void(const Row&)>& on_row) {
  auto known = _statements.find(std::string_view(statement));
  if (known == _statements.end()) {
    sqlite3_stmt* compiled = nullptr;
    check(sqlite3_prepare_v2(_connection.get(), statement, -1, &compiled, nullptr));
    known =
        _statements.emplace(statement, std::shared_ptr<sqlite3_stmt>(compiled, sqlite3_finalize))
            .first;
  }
  sqlite3_stmt* prepared = known->second.get();
  const std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_reset)> in_use(prepared, sqlite3_reset);
  int index = 0;
  for (const auto& value : values) {
    ++index;
    if (const auto* whole = std::get_if<std::int64_t>(&value)) {
      check(sqlite3_bind_int64(prepared, index, *whole));
    } else if (const auto* real = std::get_if<double>(&value)) {
      check(sqlite3_bind_double(prepared, index, *real));
    } else {
      const auto text = std::get<std::string_view>(value);
      check(sqlite3_bind_text64(prepared, index, text.data(), text.size(), nullptr, SQLITE_UTF8));
    }
  }
  int code = sqlite3_step(prepared);
  for (; code == SQLITE_ROW; code = sqlite3_step(prepared)) {
    if (on_row) {
      on_row(Row(prepared));
    }
  }
  check(code);
}

std::int64_t Database::integer(const char* query) {
  std::int64_t value = 0;
  run(query, {}, [&](const Row& row) { value = row.integer(0); });
  return value;
}

std::int64_t Database::last_row() const {
  return sqlite3_last_insert_rowid(_connection.get());
}

void Database::transact(const std::function<void()>& changes) {
  run_script("BEGIN");
  try {
    changes();
    run_script("COMMIT");
  } catch (...) {
    sqlite3_exec(_connection.get(), "ROLLBACK", nullptr, nullptr, nullptr);
    throw;
  }
}

} // namespace flagcost
