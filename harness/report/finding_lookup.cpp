#include "harness/report/finding_lookup.hpp"

#include <fmt/ranges.h>

#include "harness/case/corpus_files.hpp"
#include "harness/report/stored_run.hpp"
#include "harness/report/terminal.hpp"
#include "harness/triage/stored_finding.hpp"

namespace atenfuzz {
namespace {

std::vector<Path> files_with_id(const std::string& start, const Path& folder) {
  if (start.empty() || !std::filesystem::is_directory(folder)) return {};
  std::vector<Path> files = stored_files(folder);
  std::erase_if(files, [&](const Path& file) { return !file.stem().native().starts_with(start); });
  return files;
}

/// Those of the run, or else of the newest earlier run that has any.
std::vector<Path> newest_files_with_id(const std::string& start, const Path& run) {
  std::vector<Path> files = files_with_id(start, run);
  if (!files.empty()) return files;
  std::vector<Path> earlier = earlier_runs(run);
  earlier.push_back(run / "previous");  // where 0.1.0 put them, with no summary
  for (const Path& folder : earlier) {
    files = files_with_id(start, folder);
    if (files.empty()) continue;
    fmt::print(stderr, "atenfuzz: {} is of an earlier run, in {}\n", inert(start),
               inert(folder.string()));
    break;
  }
  return files;
}

}  // namespace

Path locate_finding(const std::string& name, const Path& run) {
  if (std::filesystem::exists(name)) return name;
  const std::vector<Path> files = newest_files_with_id(lower_case(name), run);
  if (files.empty()) {
    throw Error("{} is neither a file nor the id of a finding in {}", name, run.string());
  }
  if (files.size() == 1) return files.front();
  std::vector<std::string> ids;
  ids.reserve(files.size());
  for (const Path& file : files) ids.push_back(file.stem());
  throw Error("{} begins {} in {}: {}", name, counted(ids.size(), "id"), run.string(),
              first_line(fmt::to_string(fmt::join(ids, ", "))));
}

Finding find_finding(const std::string& name, const Path& run) {
  if (std::filesystem::is_directory(name)) {
    throw Error("{} is a folder, not a finding; `atenfuzz triage` lists a run's findings", name);
  }
  const Path file = locate_finding(name, run);
  return upgraded(read_finding(file), file);
}

}  // namespace atenfuzz
