#pragma once

#include "store/result_file.hpp"

namespace flagcost::study {

// Opens a result file so that `study` can go on in it. Throws Error, with the differences, if new
// samples would not be comparable with the stored ones.
ResultFile resume_file(const fs::path& path, Study study);

} // namespace flagcost::study
