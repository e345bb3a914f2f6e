#include "harness/cli/finding_options.hpp"

#include "harness/target/libtorch/installation.hpp"

namespace atenfuzz::cli {
namespace {

std::string built_in_name(const Json& target, std::string_view option) {
  std::string name = target.value("name", "libtorch");
  if (contains_any(name, {":", "@"})) {
    throw Error("it was found with {} '{}', which is run only if you give that option", option,
                name);
  }
  return name;
}

}  // namespace

void FindingOptions::add_to(CLI::App& command, const std::string& description) {
  command_ = &command;
  command.add_option("finding", name, description)->type_name("PATH|ID")->required();
  add_trial_options(command, trial);
  command.get_option("--out")->description("The run in which to look for an id");
  for (const char* option : {"--target", "--against", "--device"}) {
    command.get_option(option)->description("Default: the finding's")->default_str("");
  }
  // These change nothing here, but scripts pass the same options to every command.
  for (const char* option : {"--known", "--jobs"}) command.get_option(option)->group("");
}

bool FindingOptions::is_given(const std::string& option) const {
  return command_->count(option) > 0;
}

void FindingOptions::take_target_from(const Json& finding) {
  const Json& target = finding["target"];
  if (!is_given("--target")) trial.target.target = built_in_name(target, "--target");
  if (!is_given("--device")) trial.target.device = target["device"];
  if (const Json libraries = target.value("libraries", Json::array());
      !libraries.empty() && !is_given("--load")) {
    throw Error("it was found with {}, which is loaded only if you give it to --load",
                compact(libraries.size() == 1 ? libraries.front() : libraries));
  }
  if (is_given("--against") || finding["oracle"] != "against") return;
  const Json& second = finding["against"];
  trial.against = built_in_name(second, "--against");
  if (second["release"] != target["release"]) {
    second_release_ = second["release"].get<std::string>();
    if (!parse_release(*second_release_)) {
      throw Error("it was found against '{}', which is no release; give --against",
                  first_line(*second_release_));
    }
    trial.against += '@' + *second_release_;
  }
}

void FindingOptions::take_releases_from(const Json& finding) {
  if (second_release_ && !is_fetched(*second_release_)) {
    throw Error("PyTorch {} is not at hand; give --against, with @VERSION to fetch it or @PATH",
                *second_release_);
  }
  if (is_given("--torch") || contains_any(trial.target.target, {"@", "exec:"})) return;
  const std::string release = finding["target"]["release"];
  if (is_fetched(release)) {
    trial.target.torch = release;
  } else if (!python_has_torch()) {
    throw Error("PyTorch {0} is not at hand; give --torch {0} to fetch it, or --torch PATH",
                release);
  }
}

}  // namespace atenfuzz::cli
