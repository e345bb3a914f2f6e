#include "harness/campaign/recording.hpp"

#include "harness/case/read_json.hpp"
#include "harness/execute/libtorch/installation.hpp"
#include "harness/execute/peer/python.hpp"
#include "harness/search/case_runner.hpp"
#include "harness/support/command.hpp"

namespace atenfuzz {
namespace {

/// Whether the call ends in the same way with values from a rule as with its own.
bool fails_alike(const Json& by_rule, const Json& by_values, const std::string& torch) try {
  if (by_rule == by_values) return true;
  const Setup setup({.target = {.torch = torch}});
  const Catalog& catalog = setup.target->catalog();
  if (missing_operator(Field(by_rule, "the failing call"), catalog)) return false;
  const TemporaryFolder scratch;
  CaseRunner runner(*setup.settings, scratch.path());
  const auto failure_of = [&](const Json& stored) -> std::string {
    runner.refresh();
    const auto observed = runner.observe(read_case(Field(stored, "the failing call"), catalog));
    if (!observed) return "it dies";
    return observed->failure ? gist_of(observed->failure->message) + '.' : "";
  };
  const std::string failure = failure_of(by_rule);
  return !failure.empty() && failure == failure_of(by_values);
} catch (const Error&) {
  return false;  // its own values are never wrong
}

}  // namespace

Recording record(const std::vector<std::string>& script, const std::string& torch) {
  const Installation installation = find_installation(torch);
  if (!installation.python) {
    throw Error(
        "record needs Python, and the LibTorch in {} has none; give --torch a Python executable",
        installation.libraries.string());
  }
  const TemporaryFolder temporary;
  const Path& folder = temporary.path();
  write_python_package(folder);
  std::vector<std::string> command = {*installation.python, folder / "atenfuzz/tools/record.py",
                                      folder};
  command.insert(command.end(), script.begin(), script.end());
  if (!run_attached(command))
    throw Error("the recorder failed; it needs PyTorch 2.0 or later and Python 3.10 or later");

  Recording recording{read_file(folder / "calls.jsonl"), read_json(folder / "status.json")};
  // A script that is killed may leave half a line.
  recording.lines.erase(recording.lines.rfind('\n') + 1);
  const std::string failing = read_file(folder / "failing.jsonl");
  const std::vector<std::string_view> forms = pieces_of(failing, '\n');
  if (forms.size() < 2) return recording;
  const Json by_rule = Json::parse(forms[0]);
  recording.failing_op = by_rule["op"];
  // No command could read a longer line.
  const bool keeps_rule =
      forms[1].size() > kMaxDocumentBytes || fails_alike(by_rule, Json::parse(forms[1]), torch);
  recording.lines.append(forms[keeps_rule ? 0 : 1]) += '\n';
  return recording;
}

}  // namespace atenfuzz
