#pragma once

#include "base/support/installation.hpp"
#include "output/audits/formats.hpp"
#include "output/document/json.hpp"

#include <llvm/Support/JSON.h>

namespace flagcost::output {

// Prints a document piece by piece, so that no more than one file's part is ever in memory. Each
// value that is added takes one line.
class JsonStream {
public:
  explicit JsonStream(Print print) : _print(std::move(print)) { _json.objectBegin(); }
  JsonStream(const JsonStream&) = delete;
  JsonStream& operator=(const JsonStream&) = delete;
  // After an error, LLVM still wants all its brackets closed.
  ~JsonStream() { close_all(); }

  // These open a field of an object, or without a key an entry of a list.
  void open_object(std::string_view key = "") {
    open(key, &llvm::json::OStream::objectBegin, &llvm::json::OStream::objectEnd);
  }
  void open_list(std::string_view key) {
    open(key, &llvm::json::OStream::arrayBegin, &llvm::json::OStream::arrayEnd);
  }
  void close() {
    _closers.back()();
    _closers.pop_back();
  }

  void add_entry(std::string_view dumped_value) { _json.rawValue(dumped_value); }
  void add_field(std::string_view key, std::string_view dumped_value) {
    _json.attributeBegin(key);
    add_entry(dumped_value);
    _json.attributeEnd();
  }
  void add_fields(const Json& object) {
    for (const auto& field : object.items()) {
      add_field(field.key(), dumped(field.value()));
    }
  }
  void add_list(std::string_view key, const Json& list) {
    open_list(key);
    for (const Json& entry : list) {
      add_entry(dumped(entry));
    }
    close();
  }

  void print() { _print(std::exchange(_text, "")); }
  void finish() {
    close_all();
    _print(_text + '\n');
  }

private:
  using Bracket = void (llvm::json::OStream::*)();

  void open(std::string_view key, Bracket begin, Bracket end) {
    if (!key.empty()) {
      _json.attributeBegin(key);
    }
    (_json.*begin)();
    _closers.emplace_back([this, end, has_key = !key.empty()] {
      (_json.*end)();
      if (has_key) {
        _json.attributeEnd();
      }
    });
  }
  void close_all() {
    while (!_closers.empty()) {
      close();
    }
  }

  Print _print;
  std::string _text;
  llvm::raw_string_ostream _stream{_text};
  llvm::json::OStream _json{_stream, 1};
  std::vector<std::function<void()>> _closers{[this] { _json.objectEnd(); }};
};

// The fields that the reports of `audit` and `diff` start with.
inline Json json_header(std::string_view date, audit::Scope scope) {
  return {{"format", 1}, {"version", program_version()}, {"date", date}, {"scope", name_of(scope)}};
}

inline Json json_of_excuse(Excuse excuse) {
  return excuse == Excuse::none ? Json() : Json(name_of(excuse));
}

inline Json json_of_skipped(const std::vector<Gap>& gaps) {
  Json list = Json::array();
  for (const Gap& gap : gaps) {
    if (!gap.is(inventory::Unaudited::Kind::error)) {
      list.push_back({{"path", gap.file.path},
                      {"reason", gap.file.reason},
                      {"debug_file", gap.is(inventory::Unaudited::Kind::debug_file)},
                      {"excuse", json_of_excuse(gap.excuse)},
                      {"waiver", text_or_null(gap.waiver ? gap.waiver->reason : "")}});
    }
  }
  return list;
}

} // namespace flagcost::output
