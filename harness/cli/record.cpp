// `atenfuzz record`: writes the operator calls of a script as cases.
#include <algorithm>

#include "harness/campaign/recording.hpp"
#include "harness/cli/commands.hpp"
#include "harness/cli/options.hpp"
#include "harness/report/terminal.hpp"

namespace atenfuzz::cli {
namespace {

struct RecordOptions {
  Path out;
  std::string torch;
  std::vector<std::string> script;
};

void run_record(const RecordOptions& options) {
  if (lower_case(options.out.extension().string()) != ".jsonl")
    throw Error("--out: expected a name that ends in .jsonl, found '{}'", options.out.string());
  if (!std::filesystem::is_regular_file(options.script.front()))
    throw Error("{}: there is no such script", options.script.front());
  make_writable_folder(std::filesystem::absolute(options.out).parent_path());
  const Recording recording = record(options.script, options.torch);
  const std::string ending = recording.status < 0
                                 ? fmt::format("died of signal {}", -recording.status)
                                 : fmt::format("ended with status {}", recording.status);
  if (recording.lines.empty()) throw Error("the script {}, and called no operator", ending);
  if (std::filesystem::is_regular_file(options.out)) keep_as_backup(options.out);
  write_atomically(options.out, recording.lines);
  fmt::print(stderr, "atenfuzz: {} in {}\n",
             counted(std::ranges::count(recording.lines, '\n'), "call"), options.out.string());
  if (!recording.failing_op.empty()) {
    fmt::print(stderr, "atenfuzz: the script {} in {}, which is the last line\n", ending,
               inert(recording.failing_op));
  } else if (recording.status != 0) {
    fmt::print(stderr, "atenfuzz: the script {}, and not in a call that was recorded\n", ending);
  }
}

}  // namespace

void add_record(CLI::App& app, Status& /*status*/) {
  const auto options = std::make_shared<RecordOptions>();
  CLI::App& command =
      *app.add_subcommand("record", "Run a Python script, and write its operator calls as cases");
  add_option(command, "--out FILE", options->out, "The .jsonl file to write")->required();
  add_option(command, "--torch VERSION|PATH", options->torch,
             "The installation whose Python runs the script. Default: the active one");
  add_option(command, "script SCRIPT [ARG...]", options->script,
             "What follows the script is for the script")
      ->required();
  command.positionals_at_end();
  command.callback([options] { run_record(*options); });
}

}  // namespace atenfuzz::cli
