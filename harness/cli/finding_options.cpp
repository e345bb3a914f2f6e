#include "harness/cli/finding_options.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "harness/execute/peer/python.hpp"
#include "harness/report/terminal.hpp"
#include "harness/support/processor.hpp"

namespace atenfuzz::cli {
namespace {

bool needs_second(const Finding& finding) { return finding.oracle == "against"; }

std::string path_of_second(const Finding& finding) {
  return finding.settings ? finding.settings->against_path : "";
}

[[noreturn]] void ask_for(const Finding& finding, std::string_view option, std::string_view value) {
  throw MissingOption("{} was found with {} '{:.300}', which is run only if you give that option",
                      finding.file, option, printable(value));
}

bool must_be_named_by_user(const TargetRecord& side) {
  return side.is_command() || contains_any(side.name, {"@"});
}

/// Whether the second implementation had a library that the target did not.
bool second_has_own_libraries(const Finding& finding) {
  const std::vector<std::string>& targets = finding.target.libraries;
  return std::ranges::any_of(finding.against->libraries, [&](const std::string& library) {
    return std::ranges::count(targets, library) == 0;
  });
}

/// Those of `given` that have the names of the needed ones. Failing that all stand in for them, as
/// a build with the fix may, but none may be left out.
std::vector<Path> libraries_for(const Finding& finding, const std::vector<std::string>& needed,
                                const std::vector<Path>& given, std::string_view option) {
  if (given.size() < needed.size()) {
    ask_for(finding, option, fmt::to_string(fmt::join(needed, fmt::format("' {} '", option))));
  }
  std::vector<Path> matching;
  for (const Path library : needed) {
    auto found = std::ranges::find(
        given, library, [](const Path& path) { return std::filesystem::absolute(path); });
    if (found == given.end()) found = std::ranges::find(given, library.filename(), &Path::filename);
    if (found == given.end()) return given;
    matching.push_back(*found);
  }
  return matching;
}

/// The finding's CPU kernels, as `ATEN_CPU_CAPABILITY` names them, if this processor would take
/// better ones.
std::optional<std::string> lower_capability(const TargetRecord& target) {
  const std::string& found = target.cpu_capability;
  if (found == "AVX2" && processor_can_run("avx512")) return "avx2";
  if (is_one_of(found, {"DEFAULT", "NO AVX"}) && processor_can_run("avx2")) return "default";
  return std::nullopt;
}

bool is_one_implementation(const TargetInfo& one, const TargetInfo& other) {
  return one.name == other.name && one.release == other.release && one.libraries == other.libraries;
}

}  // namespace

bool is_finding(const Json& document) {
  return document.contains("case") && document.contains("target") && document.contains("symptom");
}

void FindingOptions::add_to(CLI::App& command) {
  command_ = &command;
  add_test_options(command, test);
  command.footer("A finding is run with its own target and settings, but for those given here.");
}

bool FindingOptions::is_given(const std::string& option) const {
  return command_->count(option) > 0;
}

bool FindingOptions::overrides(const std::string& option) const {
  return is_given(option) && !asked_for_.contains(option);
}

void FindingOptions::announce(const Finding& finding) {
  if (must_be_named_by_user(finding.target)) asked_for_.insert("--target");
  if (!finding.target.libraries.empty()) asked_for_.insert("--load");
  if (!needs_second(finding)) return;
  if (must_be_named_by_user(*finding.against) || !path_of_second(finding).empty())
    asked_for_.insert("--against");
  if (second_has_own_libraries(finding)) asked_for_.insert("--against-load");
}

TestOptions FindingOptions::for_finding(const Finding& finding) const {
  TestOptions options = test;
  take_target(finding, options);
  take_second(finding, options);
  take_settings(finding, options);
  return options;
}

void FindingOptions::take_target(const Finding& finding, TestOptions& options) const {
  const TargetRecord& target = finding.target;
  if (must_be_named_by_user(target) && !is_given("--target"))
    ask_for(finding, "--target", target.name);
  if (!must_be_named_by_user(target) && !overrides("--target")) options.target.target = target.name;
  if (!is_given("--device")) options.target.device = target.device;
  const std::vector<Path> own =
      libraries_for(finding, target.libraries, test.target.libraries, "--load");
  if (!overrides("--load")) options.target.libraries = own;
}

void FindingOptions::take_second(const Finding& finding, TestOptions& options) const {
  if (!overrides("--against")) options.against.name.clear();
  if (!overrides("--against-load")) options.against.libraries.reset();
  if (!needs_second(finding)) return;
  const TargetRecord& target = finding.target;
  const TargetRecord& second = *finding.against;

  const std::vector<std::string>& libraries = second.libraries;
  if (second_has_own_libraries(finding)) {
    const auto own = libraries_for(
        finding, libraries, test.against.libraries.value_or(std::vector<Path>()), "--against-load");
    if (!overrides("--against-load")) options.against.libraries = own;
  } else if (libraries.empty() && !options.against.libraries && !target.libraries.empty()) {
    options.against.libraries.emplace();
  }

  std::string name = second.name;
  const std::string path = path_of_second(finding);
  if (must_be_named_by_user(second) || !path.empty()) {
    if (!is_given("--against"))
      ask_for(finding, "--against", path.empty() ? name : name + '@' + path);
    options.against.name = test.against.name;
  }
  if (!options.against.name.empty()) return;
  const std::string& release = second.release;
  if (release != target.release) {
    if (!parse_release(release)) {
      throw MissingOption("{} was found against '{}', which is no release; give --against",
                          finding.file, printable(first_line(release)));
    }
    name += '@' + release;
  } else if (mirrors_eager(target.name) &&
             name == (std::ranges::any_of(libraries, is_python_code) ? "python" : "libtorch")) {
    return;  // it was the target's default, and another target has its own
  }
  options.against.name = std::move(name);
}

void FindingOptions::take_settings(const Finding& finding, TestOptions& options) const {
  RecordedSettings own = finding.settings.value_or(RecordedSettings{});
  if (!is_given("--reference")) options.reference = own.reference;
  if (!is_given("--strict")) options.strict = own.strict;
  if (!is_given("--threads")) options.target.threads = own.threads;
  if (!is_given("--dynamic"))
    options.target.is_dynamic = own.is_dynamic && compiles(options.target.target);
  if (!is_given("--timeout")) options.timeout = own.timeout;
  if (!is_given("--memory")) options.memory_mb = own.memory_mb;
  options.tolerance_entries = std::move(own.tolerances);

  options.environment = std::move(own.environment);
  options.environment.erase("ATEN_CPU_CAPABILITY");
  if (const auto capability = lower_capability(finding.target)) {
    options.environment["ATEN_CPU_CAPABILITY"] = *capability;
  }
  for (const auto& [name, value] : environment_to_record()) options.environment.erase(name);

  // Another target may need other oracles.
  const std::string& target = finding.target.name;
  const std::string& chosen = options.target.target;
  if (is_given("--oracles") || (chosen != target && !chosen.starts_with(target + '@'))) return;
  options.oracles = std::move(own.oracles);
  const std::string& oracle = finding.oracle;
  if (mirrors_eager(target)) {
    // By default such a target has no other oracle than `against`.
    if (options.oracles.empty() && !is_one_of(oracle, {kSandbox, "against"}))
      options.oracles = {oracle};
  } else if (options.against.name.empty()) {
    std::ranges::replace(options.oracles, "against", "none");
  }
}

void FindingOptions::check_setup(const Finding& finding, const Settings& settings) const {
  const TargetRecord& own = finding.target;
  const TargetInfo& target = settings.context.target;
  const std::string release = to_string(target.release);
  if (settings.context.second != nullptr && needs_second(finding) &&
      settings.recorded.against_path.empty() &&
      is_one_implementation(target, *settings.context.second) &&
      (finding.wrong != Blame::Target || own.release == release)) {
    throw Error(
        "{} was found on {}, and here both sides would be {}, which agrees with itself; give "
        "another --torch or --against",
        finding.file, printable(first_line(own.release)), label_of(target));
  }

  const auto note = [&](std::string_view what, const std::string& then, const std::string& now) {
    if (then.empty() || then == now) return;
    const std::string words =
        fmt::format("was found with {} {:.300}, and is run with {}", what, then, now);
    if (noted_.insert(words).second)
      fmt::print(stderr, "atenfuzz: {}\n", inert(finding.file + ' ' + words));
  };
  const auto listed = [](const auto& items) { return fmt::to_string(fmt::join(items, " ")); };
  note("PyTorch", own.release, release);
  note("--target", own.name, target.name);
  note("--device", own.device, target.device);
  note("--load", listed(own.libraries), listed(target.libraries));
  note("the CPU capability", own.cpu_capability, target.cpu_capability);
}

void OneFindingOptions::add_to(CLI::App& command, const std::string& description) {
  test.out = kLatestRun;
  add_option(command, "finding PATH|ID", name, description)->required();
  FindingOptions::add_to(command);
  command.get_option("--out")->description("The run in which to look for an id");
  // These change nothing here, but scripts pass the same options to every command.
  for (const char* option :
       {"--known", "--jobs", "--baseline", "--baseline-load", "--baseline-device"})
    command.get_option(option)->group("");
}

}  // namespace atenfuzz::cli
