#pragma once

#include <cstddef>
#include <cstdint>

// Compilers ask for the same headers thousands of times in one build, and each stop for the tracer
// costs far more than the call. The tracer logs only the first of them anyway. So the shim preloads
// a library into the compilers, which lets the repeats pass.
namespace flagcost::repeats {

constexpr const char* library = "flagcost-repeats.so";

// Names a file of zeros that the tracer has made. In it, the library keeps the hashes of the calls
// that the tracer has seen. A hash that another displaces only costs one more stop.
constexpr const char* table_variable = "FLAGCOST_SEEN_CALLS";
constexpr std::size_t table_slots = 1U << 16U;
constexpr std::size_t table_bytes = table_slots * sizeof(std::uint64_t);

// A call that has this in its unused sixth argument does not stop.
constexpr std::uint64_t pass = 0x74736f6367616c66;

} // namespace flagcost::repeats
