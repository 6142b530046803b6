#include "x264-like/kernels.h"

bool cpu_available(Cpu cpu) {
  // SSE2 is part of x86-64.
  return cpu != CPU_AVX2 || __builtin_cpu_supports("avx2");
}

Kernels kernels_for(Cpu cpu) {
  Kernels kernels;
  install_c_kernels(&kernels);
  if (cpu >= CPU_SSE2) {
    install_sse2_kernels(&kernels);
  }
  if (cpu >= CPU_AVX2) {
    install_avx2_kernels(&kernels);
  }
  return kernels;
}

Quantiser make_quantiser(void) {
  // The transform's gain depends on how many of a coefficient's two frequencies are odd.
  static const int16_t multipliers[] = {1024, 655, 419};
  static const int16_t scales[] = {256, 320, 400};
  Quantiser quantiser;
  for (int i = 0; i < STRIP_SIZE; ++i) {
    const int odd = i / MACROBLOCK % 2 + i % 2;
    quantiser.bias[i] = (int16_t)(65536 / 3 / multipliers[odd]);
    quantiser.multiplier[i] = multipliers[odd];
    quantiser.scale[i] = scales[odd];
  }
  return quantiser;
}
