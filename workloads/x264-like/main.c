// A small video encoder that is built the way x264 is. It shares no code or format with x264.
#include "x264-like/encode_row.h"
#include "x264-like/kernel_rows.h"

#include <string.h>

static const Program program = {
    .usage = "x264-like --seed N [--scale F] [--cpu c|sse2|avx2]",
    .own_option = "--cpu",
};

static Cpu choose_cpu(const char* name) {
  static const char* const names[CPUS] = {"c", "sse2", "avx2"};
  if (!name) {
    return cpu_available(CPU_AVX2) ? CPU_AVX2 : CPU_SSE2;
  }
  int cpu = 0;
  while (cpu < CPUS && strcmp(name, names[cpu]) != 0) {
    ++cpu;
  }
  if (cpu == CPUS) {
    reject_argument(&program, name, "is not c, sse2 or avx2");
  } else if (!cpu_available((Cpu)cpu)) {
    reject_argument(&program, name, "is not available on this processor");
  }
  return (Cpu)cpu;
}

int main(int argc, char** argv) {
  const Arguments arguments = parse_arguments(&program, argc, argv);
  const Cpu cpu = choose_cpu(arguments.own_value);
  static Clip clip;
  generate_clip(&clip, arguments.seed);

  uint64_t checksum = 0;
  Row rows[1 + KERNEL_ROWS];
  rows[0] = measure_encode(&arguments, cpu, &clip, &checksum);
  measure_kernels(rows + 1, &arguments, cpu, &clip, &checksum);
  report(rows, 1 + KERNEL_ROWS, checksum);
  return 0;
}
