#include "harness/report/reproducer/shortest.hpp"

#include <map>

#include "harness/execute/libtorch/installation.hpp"
#include "harness/execute/peer/python.hpp"
#include "harness/oracle/symptom.hpp"
#include "harness/report/reproducer/reproducer.hpp"
#include "harness/support/command.hpp"
#include "harness/support/text.hpp"

namespace atenfuzz {
namespace {

/// A finding's file is not trusted, so its reach is computed again and not read from `reach`.
bool may_be_run(const Finding& finding) {
  const auto is_aten = [](const std::string& op) { return op.starts_with("aten::"); };
  const auto is_public = [&](const StoredCase& stored) {
    return std::ranges::all_of(stored.ops(), is_aten) && reach_of(stored) == Reach::Public;
  };
  const TargetRecord& target = finding.target;
  return finding.confirmed && is_one_of(target.name, {"libtorch", "python"}) &&
         target.device == "cpu" && target.libraries.empty() && finding.oracle != "against" &&
         is_public(finding.test_case) && std::ranges::all_of(finding.expected.calls, is_public);
}

/// The usual script, and then those to prefer, the best first.
std::vector<std::string> scripts_to_try(const Finding& finding) try {
  if (!may_be_run(finding)) return {};
  std::vector scripts = {python_reproducer(finding)};
  // With a bound, the point is one where gradcheck would fail for a right gradient too.
  if (kWrongGradient.is_in(finding) && !finding.expected.bound &&
      !finding.test_case.json.contains("calls"))
    scripts.push_back(python_reproducer(finding, Style::Gradcheck));
  scripts.push_back(python_reproducer(finding, Style::Public));
  return scripts;
} catch (const Error&) {
  return {};
}

std::optional<Path> python_for(const std::string& release, const TrialOptions& options) {
  if (!options.torch.empty()) return find_installation(options.torch).python;
  if (parse_release(release) && is_fetched(release)) return find_installation(release).python;
  return python_has_torch() ? find_installation("").python : std::nullopt;
}

/// For each list of scripts, the position of the first that fails as the usual one does, or 0.
std::vector<std::size_t> try_scripts(const Path& python, const Json& lists) {
  const TemporaryFolder folder;
  write_python_package(folder.path());
  const Path request = folder.path() / "scripts.json";
  const Path reply = folder.path() / "choices.json";
  write_atomically(request, compact(lists));
  const CommandResult ran =
      run_command({python, folder.path() / "atenfuzz/tools/try_scripts.py", request, reply});
  if (!ran.succeeded)
    throw Error("{} cannot try reproducers: {}", python.string(), last_lines(ran.output));
  return read_json(reply);
}

}  // namespace

std::vector<std::optional<std::string>> shorter_reproducers(std::span<const Finding> findings,
                                                            const TrialOptions& options) {
  struct Batch {
    std::vector<std::size_t> positions;
    Json lists = Json::array();
  };
  std::map<std::string, Batch> by_release;
  for (std::size_t i = 0; !options.runs_nothing && i < findings.size(); ++i) {
    const std::vector<std::string> scripts = scripts_to_try(findings[i]);
    if (scripts.empty()) continue;
    Batch& batch = by_release[findings[i].target.release];
    batch.positions.push_back(i);
    batch.lists.push_back(scripts);
  }
  std::vector<std::optional<std::string>> shorter(findings.size());
  for (const auto& [release, batch] : by_release) {
    const std::optional<Path> python = python_for(release, options);
    if (!python) continue;
    const std::vector<std::size_t> choices = try_scripts(*python, batch.lists);
    for (std::size_t i = 0; i < choices.size(); ++i) {
      if (choices[i] != 0) shorter[batch.positions[i]] = batch.lists[i][choices[i]];
    }
  }
  return shorter;
}

}  // namespace atenfuzz
