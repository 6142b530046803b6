#include "workloads/workload_code.hpp"

#include "helpers/catch.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <string_view>
#include <vector>

namespace {

struct LinkedKeys {
  explicit LinkedKeys(const std::vector<int>& keys) : records(keys.size()), nodes(keys.size()) {
    for (size_t i = keys.size(); i-- > 0;) {
      records[i] = {.key = static_cast<uint16_t>(keys[i]), .position = static_cast<uint16_t>(i)};
      nodes[i] = {.next = head, .record = &records[i]};
      head = &nodes[i];
    }
  }

  std::vector<Record> records;
  std::vector<Node> nodes;
  Node* head = nullptr;
};

std::vector<size_t> positions_of(const Node* node) {
  std::vector<size_t> positions;
  for (; node; node = node->next) {
    positions.push_back(node->record->position);
  }
  return positions;
}

Tally scan(std::string_view text) {
  return scan_tokens(text.data(), text.size());
}

} // namespace

TEST_CASE("the list is searched and reversed") {
  const LinkedKeys list({7, 3, 9, 3});
  CHECK(list_find(list.head, 7) == 0);
  CHECK(list_find(list.head, 3) == 1);
  CHECK(list_find(list.head, 4) == -1);
  CHECK(positions_of(list_reverse(list.head)) == std::vector<size_t>{3, 2, 1, 0});
  CHECK(list_reverse(nullptr) == nullptr);
}

TEST_CASE("the list sort agrees with std::stable_sort") {
  Random random{2};
  for (size_t length = 0; length <= 40; ++length) {
    std::vector<int> keys(length);
    std::ranges::generate(keys, [&] { return random_between(&random, 0, 9); });
    std::vector<size_t> expected(length);
    std::iota(expected.begin(), expected.end(), 0);
    std::ranges::stable_sort(expected, [&](size_t a, size_t b) { return keys[a] > keys[b]; });

    const LinkedKeys list(keys);
    int direction = -1;
    const auto compare = [](Record* left, Record* right, void* context) {
      return *static_cast<int*>(context) * (left->key - right->key);
    };
    CHECK(positions_of(list_sort(list.head, compare, &direction)) == expected);
  }
}

TEST_CASE("the matrix operations give known answers") {
  using Result = std::array<int32_t, 4>;
  std::array<int16_t, 4> left{1, -2, 300, 4};
  const std::array<int16_t, 4> right{50, 6, 7, -8};
  Result out{};
  matrix_times_vector(2, out.data(), left.data(), right.data());
  CHECK(out == Result{38, 15024, 0, 0});
  matrix_multiply(2, out.data(), left.data(), right.data());
  CHECK(out == Result{36, 22, 15028, 1768});
  matrix_multiply_fields(2, out.data(), left.data(), right.data());
  CHECK(out == Result{6 + 254, 0 + 2, 83 + 3, 225 + 252});
  matrix_add(2, left.data(), -1);
  matrix_scale(2, out.data(), left.data(), 1000);
  CHECK(out == Result{0, -3000, 299000, 3000});
  CHECK(matrix_fold(3, Result{1, 2, -3}.data()) == 33 * 33 + 2 * 33 - 3);
}

TEST_CASE("the state machine tells the kinds of token apart") {
  const std::vector<std::pair<TokenKind, std::vector<std::string>>> examples{
      {TOKEN_INTEGER, {"0", "-12", "+345"}},
      {TOKEN_DECIMAL, {"1.5", "-10.25"}},
      {TOKEN_SCIENTIFIC, {"2e8", "1.5e-3", "-1e+10"}},
      {TOKEN_HEXADECIMAL, {"#0", "#1f", "#e"}},
      {TOKEN_INVALID, {"", "-", "--1", "1.", ".5", "1.2.3", "1e", "1e+", "1e2.5", "#", "#g", "x1"}},
  };
  for (const auto& [kind, tokens] : examples) {
    for (const auto& token : tokens) {
      CAPTURE(token);
      CHECK(scan(token + ",").tokens[kind] == 1);
    }
  }
  const Tally tally = scan("-11.5e+3,x,77,8,");
  CHECK(tally.tokens[TOKEN_INTEGER] == 2);
  CHECK(tally.transitions == 7 + 1 + 1 + 1);
}

TEST_CASE("the CRC gives the check value of CRC-16/XMODEM") {
  CHECK(crc_byte(crc_word(crc_word(0, 0x31323334), 0x35363738), '9') == 0x31c3);
}
