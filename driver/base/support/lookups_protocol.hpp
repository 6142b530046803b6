#pragma once

#include <cstddef>
#include <cstdint>

// A lookup is a call that only reads a file or looks at it. The shim preloads a library into the
// compilers, which sees their lookups. It lists them, so that the shim knows what a compilation
// depends on. And it lets repeated ones pass the tracer, which would log only the first anyway:
// compilers ask for the same headers thousands of times, and a stop costs far more than the call.
namespace flagcost::lookups {

constexpr const char* library = "flagcost-lookups.so";

// Names a file, to which each lookup adds its kind, its absolute path and a zero.
constexpr const char* list_variable = "FLAGCOST_LOOKUPS";
enum class Kind : char { read = 'r', look = 'l' };

// Names a file of zeros that the tracer has made. In it, the library keeps the hashes of the calls
// that the tracer has seen. A hash that another displaces only costs one more stop.
constexpr const char* table_variable = "FLAGCOST_SEEN_CALLS";
constexpr std::size_t table_slots = 1U << 16U;
constexpr std::size_t table_bytes = table_slots * sizeof(std::uint64_t);

// A call that has this in its unused sixth argument does not stop.
constexpr std::uint64_t pass = 0x74736f6367616c66;

} // namespace flagcost::lookups
