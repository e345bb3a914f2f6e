// `atenfuzz repro`: prints a program that fails while a finding's bug is there.
#include <fmt/ranges.h>

#include <set>

#include "harness/case/corpus_files.hpp"
#include "harness/cli/commands.hpp"
#include "harness/cli/options.hpp"
#include "harness/report/finding_lookup.hpp"
#include "harness/report/reproducer/reproducer.hpp"
#include "harness/report/run_folder.hpp"
#include "harness/triage/stored_finding.hpp"

namespace atenfuzz::cli {
namespace {

struct ReproOptions {
  std::vector<std::string> findings;
  std::string language = "python";
  Path to;
  Path out = kLatestRun;
  TrialOptions trials;
};

std::vector<Path> files_to_reproduce(const ReproOptions& options) {
  std::vector<Path> files;
  for (const std::string& typed : options.findings) {
    const Path path = locate_finding(typed, options.out);
    const std::vector<Path> found = stored_files(path);
    if (found.empty()) throw Error("{} holds no findings", typed);
    files.insert(files.end(), found.begin(), found.end());
  }
  return files;
}

std::string reproducer_of(const Path& file, const std::string& language) {
  const Finding finding = upgraded(read_finding(file), file);
  try {
    if (language == "python") return python_reproducer(finding);
    if (needs_python(finding)) throw Error("the fault is not in LibTorch; leave out --lang cpp");
    return cpp_reproducer(finding);
  } catch (const Error& error) {
    throw Error("{}: {}", file.string(), error.what());
  }
}

/// One for each file, where there is one. A bad file is left for `reproducer_of` to report.
std::vector<std::optional<std::string>> shorter_reproducers_of(std::span<const Path> files,
                                                               const ReproOptions& options) {
  std::vector<Finding> findings(files.size());
  for (std::size_t i = 0; options.language == "python" && i < files.size(); ++i) {
    try {
      findings[i] = upgraded(read_finding(files[i]), files[i]);
    } catch (const Error&) {
      continue;
    }
  }
  return shorter_reproducers(findings, options.trials);
}

/// It may take the place of nothing but an earlier reproducer that bears its finding's id. The user
/// may have edited that, so it is kept as a numbered backup.
void write_reproducer(const Path& file, const std::string& program) {
  if (std::filesystem::exists(file)) {
    const std::string id = file.stem();
    const std::string earlier = read_file(file);
    if (earlier == program) return;
    if (!is_finding_id(id) || !contains_any(earlier, {"atenfuzz"}) ||
        !contains_any(earlier, {id})) {
      throw Error("--to: {} exists already, and is left as it is", file.string());
    }
    keep_as_backup(file);
  }
  write_atomically(file, program);
}

void reproduce(const ReproOptions& options) {
  const std::vector<Path> files = files_to_reproduce(options);
  if (options.to.empty()) {
    if (files.size() > 1) {
      throw Error("there are {} findings: name one, or give --to a folder for their reproducers",
                  files.size());
    }
    const std::string usual = reproducer_of(files.front(), options.language);
    return fmt::print("{}", shorter_reproducers_of(files, options).front().value_or(usual));
  }
  std::set<Path> names;
  for (const Path& file : files) {
    if (!names.insert(file.stem()).second) {
      throw Error("--to: more than one finding is named {}", file.filename().string());
    }
  }
  std::vector<std::string> failures;
  const auto shorter = shorter_reproducers_of(files, options);
  for (std::size_t i = 0; i < files.size(); ++i) {
    const Path& file = files[i];
    const Path name = file.filename().replace_extension(options.language == "cpp" ? "cpp" : "py");
    try {
      write_reproducer(options.to / name,
                       shorter[i].value_or(reproducer_of(file, options.language)));
    } catch (const Error& error) {
      failures.emplace_back(error.what());
    }
  }
  fmt::print(stderr, "{} in {}\n", counted(files.size() - failures.size(), "reproducer"),
             options.to.string());
  if (!failures.empty()) throw Error("{}", fmt::join(failures, "\n"));
}

}  // namespace

void add_repro(CLI::App& app, Status& /*status*/) {
  const auto options = std::make_shared<ReproOptions>();
  CLI::App& command =
      *app.add_subcommand("repro", "Print a program that fails while a finding's bug is there");
  add_option(command, "findings PATH", options->findings,
             "A file or the start of an id; with --to, folders too")
      ->required();
  command.add_option("--lang", options->language, "The program's language")
      ->check(CLI::IsMember({"python", "cpp"}))
      ->capture_default_str();
  add_option(command, "--to DIR", options->to, "Write one file for each finding there");
  add_option(command, "--out DIR", options->out, "The run in which to look for an id")
      ->capture_default_str();
  add_trial_options(command, options->trials);
  command.callback([options] { reproduce(*options); });
}

}  // namespace atenfuzz::cli
