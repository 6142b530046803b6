#pragma once

#include "support/files.hpp"

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <variant>

struct sqlite3;
struct sqlite3_stmt;

namespace flagcost {

// A thin wrapper of the few SQLite calls that the result file needs. A failure throws Error with
// SQLite's message. Only one thread at a time may use it.
class Database {
public:
  enum class Access : std::uint8_t { read, write };
  using Value = std::variant<std::int64_t, double, std::string_view>;

  class Row {
  public:
    explicit Row(sqlite3_stmt* statement) : _statement(statement) {}
    std::int64_t integer(int column) const;
    double real(int column) const;
    std::string text(int column) const;

  private:
    sqlite3_stmt* _statement;
  };

  // The file must exist.
  Database(const fs::path& path, Access access);

  void run_script(const std::string& statements);
  // Runs one statement, with each `?` bound to the next of `values`. It is compiled only once.
  void run(const char* statement, const std::vector<Value>& values,
           const std::function<void(const Row&)>& on_row = {});
  std::int64_t integer(const char* query);
  // Returns the id of the row that was inserted last.
  std::int64_t last_row() const;
  // Commits all of the changes, or none if one of them throws.
  void transact(const std::function<void()>& changes);

private:
  void check(int code) const;

  std::shared_ptr<sqlite3> _connection;
  // These come after the connection, so that they are finalised before it is closed.
  std::map<std::string, std::shared_ptr<sqlite3_stmt>, std::less<>> _statements;
};

} // namespace flagcost
