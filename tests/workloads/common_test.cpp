#include "workloads/workload_code.hpp"

#include "helpers/catch.hpp"

#include <array>
#include <set>
#include <string>

TEST_CASE("the generator gives the sequence of SplitMix64") {
  Random random{0};
  CHECK(random_next(&random) == 0xe220a8397b1dcdafU);
  CHECK(random_next(&random) == 0x6e789e6aa1b965f4U);
}

TEST_CASE("a random range includes both its ends and nothing else") {
  Random random{1};
  std::set<int> seen;
  for (int i = 0; i < 200; ++i) {
    seen.insert(random_between(&random, -2, 1));
  }
  CHECK(seen == std::set{-2, -1, 0, 1});
}

TEST_CASE("the hash depends on every byte and on the length") {
  std::array<uint8_t, 19> bytes{};
  std::set<uint64_t> hashes;
  for (size_t i = 0; i < bytes.size(); ++i) {
    hashes.insert(hash_bytes(0, bytes.data(), i));
    bytes[i] = 1;
    hashes.insert(hash_bytes(0, bytes.data(), bytes.size()));
    bytes[i] = 0;
  }
  CHECK(hashes.size() == 2 * bytes.size());
}

TEST_CASE("values have at least six significant digits and no exponent") {
  const auto formatted = [](double value) {
    std::array<char, 64> text{};
    format_value(text.data(), text.size(), value);
    return std::string(text.data());
  };
  CHECK(formatted(12.345649) == "12.3456");
  CHECK(formatted(0.0000123456) == "0.0000123456");
  CHECK(formatted(9999.99) == "9999.99");
  CHECK(formatted(1e4) == "10000.0");
  CHECK(formatted(123456789012.0) == "123456789012.0");
}

TEST_CASE("scaled work is rounded and never nothing") {
  const auto times = [](double scale, int count) {
    const Arguments arguments{.scale = scale};
    return scaled(&arguments, count);
  };
  CHECK(times(1, 3000) == 3000);
  CHECK(times(1.02, 3000) == 3060);
  CHECK(times(0.1, 48) == 5);
  CHECK(times(0.05, 48) == 2);
  CHECK(times(1e-9, 48) == 1);
  CHECK(times(1e6, 32000) == 32'000'000'000);
}
