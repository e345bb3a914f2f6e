#include <cstdio>
#include <cstdlib>
#include <sstream>

#include "harness/cli/commands.hpp"
#include "harness/report/terminal.hpp"
#include "harness/support/error.hpp"
#include "harness/support/text.hpp"

namespace atenfuzz::cli {
namespace {

/// CLI11 says only that a word was not expected.
std::string closest_word(const CLI::App& app) {
  const auto chosen = app.get_subcommands();
  const CLI::App& command = chosen.empty() ? app : *chosen.front();
  std::vector<std::string> names;
  for (const CLI::App* other : command.get_subcommands({})) names.push_back(other->get_name());
  for (const CLI::Option* option : command.get_options()) names.push_back(option->get_name());
  const std::vector<std::string> unexpected = app.remaining(true);
  if (unexpected.empty()) return "";
  return did_you_mean(unexpected.front().substr(0, unexpected.front().find('=')),
                      std::vector<std::string_view>(names.begin(), names.end()));
}

/// The chosen command's help, or the program's. It adds the examples itself, since CLI11 would join
/// the lines of a footer.
std::string help_of(const CLI::App& app) {
  const auto chosen = app.get_subcommands();
  std::string help = app.help();
  help.erase(help.find_last_not_of('\n') + 1);
  return fmt::format(
      "{}\n\n{}\nExit status: 1 if run, fuzz, replay or merge has new findings, 2 if the command\n"
      "could not do its job, and otherwise 0.",
      help, examples_of(chosen.empty() ? "" : chosen.front()->get_name()));
}

/// Replaces control characters, since the message may quote a file or LibTorch.
void print_error(const std::string& message) {
  std::istringstream lines("atenfuzz: " + message);
  for (std::string line; std::getline(lines, line);) {
    std::fprintf(stderr, "%s\n", inert(line).c_str());
  }
}

Status run(int argc, char** argv) {
  CLI::App app(
      "Finds bugs in PyTorch's operators, and in the compilers and backends that reimplement them.",
      "atenfuzz");
  app.set_version_flag("--version", "atenfuzz " ATENFUZZ_VERSION);
  app.require_subcommand(0, 1);
  Status status = Status::Clean;
  for (AddCommand* add :
       {add_run, add_fuzz, add_replay, add_minimize, add_show, add_triage, add_repro, add_bisect,
        add_accept, add_merge, add_report, add_record, add_ops, add_check}) {
    add(app, status);
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() != 0) throw Error("{}{}", error.what(), closest_word(app));
    fmt::print("{}\n", error.get_name() == "CallForVersion" ? error.what() : help_of(app));
    return Status::Clean;
  }
  if (app.get_subcommands().empty()) throw Error("no command was given\n\n{}", help_of(app));
  checked(std::fflush(stdout), "write to standard output");
  return status;
}

}  // namespace
}  // namespace atenfuzz::cli

int main(int argc, char** argv) {
  using atenfuzz::cli::Status;
  Status status = Status::Failed;
  try {
    status = atenfuzz::cli::run(argc, argv);
  } catch (const std::exception& error) {
    std::fflush(stdout);
    atenfuzz::cli::print_error(error.what());
  }
  std::fflush(nullptr);
  // LibTorch's static destructors take a quarter of a second, and one that fails would hide the
  // status.
  std::_Exit(static_cast<int>(status));
}
