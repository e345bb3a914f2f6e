#include "harness/cli/finding_options.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "harness/execute/peer/python.hpp"
#include "harness/report/terminal.hpp"
#include "harness/support/processor.hpp"

namespace atenfuzz::cli {
namespace {

std::string member_or(const Field& object, std::string_view name, std::string_view absent) {
  const auto member = object.find(name);
  return member ? member->text() : std::string(absent);
}

std::string name_of_side(const Field& side) { return member_or(side, "name", "libtorch"); }

std::vector<std::string> libraries_of_side(const Field& side) {
  const auto libraries = side.find("libraries");
  return libraries ? libraries->texts() : std::vector<std::string>();
}

bool needs_second(const Field& finding) { return member_or(finding, "oracle", "") == "against"; }

[[noreturn]] void ask_for(const Field& finding, std::string_view option, std::string_view value) {
  throw NotRepeated("{} was found with {} '{:.300}', which is run only if you give that option",
                    finding.place(), option, printable(value));
}

bool is_command(const Field& side) { return contains_any(name_of_side(side), {":", "@"}); }

/// Whether the second implementation had a library that the target did not.
bool second_has_own_libraries(const Field& finding) {
  const std::vector<std::string> targets = libraries_of_side(finding["target"]);
  return std::ranges::any_of(
      libraries_of_side(finding["against"]),
      [&](const std::string& library) { return std::ranges::count(targets, library) == 0; });
}

/// Those of `given` that have the names of the needed ones. Failing that all stand in for them, as
/// a build with the fix may, but none may be left out.
std::vector<Path> libraries_for(const Field& finding, const std::vector<std::string>& needed,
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
std::optional<std::string> lower_capability(const Field& target) {
  const std::string found = member_or(target, "cpu_capability", "");
  if (found == "AVX2" && processor_can_run("avx512")) return "avx2";
  if (is_one_of(found, {"DEFAULT", "NO AVX"}) && processor_can_run("avx2")) return "default";
  return std::nullopt;
}

bool is_one_implementation(const TargetInfo& one, const TargetInfo& other) {
  return one.name == other.name && one.release == other.release && one.libraries == other.libraries;
}

}  // namespace

bool is_finding(const Json& document) {
  return document.contains("case") && document.contains("target") && document["target"].is_object();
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

void FindingOptions::announce(const Field& finding) {
  if (is_command(finding["target"])) asked_for_.insert("--target");
  if (!libraries_of_side(finding["target"]).empty()) asked_for_.insert("--load");
  if (!needs_second(finding)) return;
  if (is_command(finding["against"]) || !settings_of(finding).against_path.empty())
    asked_for_.insert("--against");
  if (second_has_own_libraries(finding)) asked_for_.insert("--against-load");
}

TestOptions FindingOptions::for_finding(const Field& finding) const {
  TestOptions options = test;
  take_target(finding, options);
  take_second(finding, options);
  take_settings(finding, options);
  return options;
}

void FindingOptions::take_target(const Field& finding, TestOptions& options) const {
  const Field target = finding["target"];
  if (is_command(target) && !is_given("--target"))
    ask_for(finding, "--target", name_of_side(target));
  if (!is_command(target) && !overrides("--target")) options.target.target = name_of_side(target);
  if (!is_given("--device")) options.target.device = member_or(target, "device", "cpu");
  const std::vector<Path> own =
      libraries_for(finding, libraries_of_side(target), test.target.libraries, "--load");
  if (!overrides("--load")) options.target.libraries = own;
}

void FindingOptions::take_second(const Field& finding, TestOptions& options) const {
  if (!overrides("--against")) options.against.name.clear();
  if (!overrides("--against-load")) options.against.libraries.reset();
  if (!needs_second(finding)) return;
  const Field target = finding["target"];
  const Field second = finding["against"];

  const std::vector<std::string> libraries = libraries_of_side(second);
  if (second_has_own_libraries(finding)) {
    const auto own = libraries_for(
        finding, libraries, test.against.libraries.value_or(std::vector<Path>()), "--against-load");
    if (!overrides("--against-load")) options.against.libraries = own;
  } else if (libraries.empty() && !options.against.libraries &&
             !libraries_of_side(target).empty()) {
    options.against.libraries.emplace();
  }

  std::string name = name_of_side(second);
  const std::string path = settings_of(finding).against_path;
  if (is_command(second) || !path.empty()) {
    if (!is_given("--against"))
      ask_for(finding, "--against", path.empty() ? name : name + '@' + path);
    options.against.name = test.against.name;
  }
  if (!options.against.name.empty()) return;
  const std::string& release = second["release"].text();
  if (release != target["release"].text()) {
    if (!parse_release(release)) {
      throw NotRepeated("{} was found against '{}', which is no release; give --against",
                        finding.place(), printable(first_line(release)));
    }
    name += '@' + release;
  } else if (mirrors_eager(name_of_side(target)) &&
             name == (std::ranges::any_of(libraries, is_python_file) ? "python" : "libtorch")) {
    return;  // it was the target's default, and another target has its own
  }
  options.against.name = std::move(name);
}

void FindingOptions::take_settings(const Field& finding, TestOptions& options) const {
  RecordedSettings own = settings_of(finding);
  if (!is_given("--reference")) options.reference = own.reference;
  if (!is_given("--strict")) options.strict = own.strict;
  if (!is_given("--threads")) options.target.threads = own.threads;
  if (!is_given("--timeout")) options.timeout = own.timeout;
  if (!is_given("--memory")) options.memory_mb = own.memory_mb;
  options.tolerance_entries = std::move(own.tolerances);

  options.environment = std::move(own.environment);
  options.environment.erase("ATEN_CPU_CAPABILITY");
  if (const auto capability = lower_capability(finding["target"])) {
    options.environment["ATEN_CPU_CAPABILITY"] = *capability;
  }
  for (const auto& [name, value] : environment_to_record()) options.environment.erase(name);

  // Another target may need other oracles.
  const std::string target = name_of_side(finding["target"]);
  const std::string& chosen = options.target.target;
  if (is_given("--oracles") || (chosen != target && !chosen.starts_with(target + '@'))) return;
  options.oracles = std::move(own.oracles);
  const std::string oracle = member_or(finding, "oracle", kSandbox);
  if (mirrors_eager(target)) {
    // By default such a target has no other oracle than `against`.
    if (options.oracles.empty() && !is_one_of(oracle, {kSandbox, "against"}))
      options.oracles = {oracle};
  } else if (options.against.name.empty()) {
    std::ranges::replace(options.oracles, "against", "none");
  }
}

void FindingOptions::check_setup(const Field& finding, const Settings& settings) const {
  const Field own = finding["target"];
  const TargetInfo& target = settings.context.target;
  const std::string release = to_string(target.release);
  if (settings.context.second != nullptr && needs_second(finding) &&
      !settings.recorded.contains("against_path") &&
      is_one_implementation(target, *settings.context.second) &&
      (member_or(finding, "wrong", "") != "target" || own["release"].text() == release)) {
    throw Error(
        "{} was found on {}, and here both sides would be {}, which agrees with itself; give "
        "another --torch or --against",
        finding.place(), printable(first_line(own["release"].text())), label_of(target));
  }

  const auto note = [&](std::string_view what, const std::string& then, const std::string& now) {
    if (then.empty() || then == now) return;
    const std::string words =
        fmt::format("was found with {} {:.300}, and is run with {}", what, then, now);
    if (noted_.insert(words).second)
      fmt::print(stderr, "atenfuzz: {}\n", inert(finding.place() + ' ' + words));
  };
  const auto listed = [](const auto& items) { return fmt::to_string(fmt::join(items, " ")); };
  note("PyTorch", member_or(own, "release", ""), release);
  note("--target", name_of_side(own), target.name);
  note("--device", member_or(own, "device", ""), target.device);
  note("--load", listed(libraries_of_side(own)), listed(target.libraries));
  note("the CPU capability", member_or(own, "cpu_capability", ""), target.cpu_capability);
}

void OneFindingOptions::add_to(CLI::App& command, const std::string& description) {
  test.out = "reports/latest";
  command.add_option("finding", name, description)->type_name("PATH|ID")->required();
  FindingOptions::add_to(command);
  command.get_option("--out")->description("The run in which to look for an id");
  // These change nothing here, but scripts pass the same options to every command.
  for (const char* option : {"--known", "--jobs"}) command.get_option(option)->group("");
}

}  // namespace atenfuzz::cli
