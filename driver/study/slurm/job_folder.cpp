#include "study/slurm/job_folder.hpp"

#include <nlohmann/json.hpp>

namespace flagcost::slurm {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Job, type, shard)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(JobFolder::State, name, command_line, start_folder,
                                                constraints, study, format, batches, is_collected)

fs::path JobFolder::path_for(const fs::path& result_file) {
  return fs::absolute(result_file).string() + ".jobs";
}

std::optional<JobFolder::State> JobFolder::read_state(const fs::path& result_file) {
  const fs::path file = path_for(result_file) / "state.json";
  try {
    const auto text = try_read_file(file);
    return text ? std::optional(nlohmann::json::parse(*text).get<State>()) : std::nullopt;
  } catch (const nlohmann::json::exception& error) {
    fail("{} is damaged ({}); `flagcost merge` still takes the results beside it", file.string(),
         error.what());
  }
}

JobFolder::JobFolder(const fs::path& result_file, State first) : _path(path_for(result_file)) {
  make_own_folder(_path);
  _lock = FileLock::try_acquire(_path / "lock", FileLock::Mode::exclusive);
  if (!_lock) {
    fail("another flagcost is watching {}; wait for it, or end it", _path.string());
  }
  state = read_state(result_file).value_or(std::move(first));
}

void JobFolder::save() const {
  write_file(_path / "state.json",
             nlohmann::json(state).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

fs::path JobFolder::result_of(const Job& job) const {
  return _path / fmt::format("{}-{}.db", job.type, job.shard);
}

void JobFolder::reopen(const Job& job) {
  // The queue still lists its earlier tasks, which must not be taken for tries that left no result.
  for (auto& batch : state.batches) {
    std::ranges::replace(batch, job, Job{.shard = 0});
  }
  save();
  fs::rename(result_of(job), earlier_result(result_of(job)));
}

} // namespace flagcost::slurm
