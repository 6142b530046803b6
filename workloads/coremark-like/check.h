#pragma once

#include "coremark-like/data.h"

// Exits unless the data are still those of the seed and each kind of work gives a result that is
// known by other means. It reorders the list.
void check_work(Data* data, uint64_t seed);
