// Spreads numbered tasks over forked processes.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

namespace atenfuzz {

/// Does one task and gives its result.
using Job = std::function<std::string(std::size_t task)>;

/// Each of `job_count` processes calls `make_job` once, and then takes tasks until none is left.
/// `on_result` runs in the caller's process, as tasks finish. An exception in a job is thrown
/// here, and so is an interruption by Ctrl-C or SIGTERM.
void run_jobs(std::size_t job_count, std::size_t task_count, const std::function<Job()>& make_job,
              const std::function<void(std::size_t task, std::string_view result)>& on_result);

}  // namespace atenfuzz
