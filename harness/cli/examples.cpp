#include <fmt/format.h>

#include "harness/cli/commands.hpp"

namespace atenfuzz::cli {
namespace {

struct Example {
  std::string_view command;
  std::string_view purpose;
  std::string_view arguments;
};

// clang-format off
constexpr Example kExamples[] = {
    {"", "Test some operators of the active Python's PyTorch", "run --ops 'fft_*'"},
    {"", "List what was found, worst first", "triage reports/latest"},
    {"", "Explain one finding, by the start of its id", "show b90e"},
    {"", "A command's options and examples", "run --help"},
    {"run", "Every operator of the active Python's PyTorch", ""},
    {"run", "A few operators of another release, in more depth", "--torch 2.1.0 --ops 'matmul,fft_*' --cases 10000"},
    {"run", "Programs of views and writes around some operators, in two dtypes", "--ops 'add_,select' --calls 5 --dtypes float32,int64"},
    {"run", "What changed between two releases?", "--torch 2.1.0 --against libtorch@2.14.1 --ops 'cum*'"},
    {"run", "Do the Python references do as eager does?", "--target refs --ops 'fft_*'"},
    {"run", "Does a build have faults that a release lacks?", "--torch ~/venv --baseline libtorch@2.14.1"},
    {"run", "Variations of the calls that a model makes", "--seeds calls.jsonl"},
    {"run", "One of four CI jobs, which fails only for something new", "--shard 0/4 --known known.json --out shards/0"},
    {"fuzz", "Ten minutes, going on from the last campaign", "--time 600 --corpus corpus"},
    {"fuzz", "One family, with findings that are already known", "--time 60 --ops 'linalg_*' --known known.json"},
    {"replay", "Does another release have these faults?", "reports/latest --torch 2.1.0"},
    {"replay", "A corpus, with reports", "corpus --out replayed"},
    {"record", "The calls that a script makes; if it fails in one, that is the last", "--out calls.jsonl train.py"},
    {"minimize", "Shrink a failing case", "case.json > small.json"},
    {"minimize", "Reduce a corpus in place", "corpus"},
    {"show", "A finding of the latest run, by the start of its id", "b90e"},
    {"show", "A file, on the installation that it came from", "finding.json --torch ~/venv"},
    {"triage", "The roots that matter most", "reports/latest"},
    {"triage", "New crashes in some operators", "reports/latest --new --kind crash,memory --ops '*conv*'"},
    {"triage", "For a script", "reports/latest --json"},
    {"repro", "A Python script that fails while the bug is there", "finding.json > repro.py"},
    {"repro", "The same in C++", "finding.json --lang cpp > repro.cpp"},
    {"repro", "One script for each finding of a run", "reports/latest --to reproducers"},
    {"bisect", "When did it break, and when was it fixed?", "finding.json --releases 1.9.0,2.1.0,2.14.1"},
    {"bisect", "Does a build of your own fix it?", "b90e --releases 2.14.1,$HOME/venv"},
    {"accept", "From now on, fail only for something new", "reports/latest --known known.json --by-root --reason 'Found before CI'"},
    {"accept", "One finding, with its bug report", "finding.json --known known.json --reason Reported --link URL"},
    {"merge", "The shards of a run", "shards/0 shards/1 shards/2 shards/3 --out whole"},
    {"merge", "Two corpora", "corpus-a corpus-b --out corpus"},
    {"report", "One page to browse", "reports/latest --format html > report.html"},
    {"report", "Test results for CI", "reports/latest --format junit > junit.xml"},
    {"report", "A draft of a bug report for each root", "reports/latest --format markdown"},
    {"report", "That of one finding's root", "b90e --format markdown"},
    {"ops", "Which overloads does a glob select?", "--ops 'fft_*'"},
    {"ops", "Those of another release, for a script", "--torch 2.1.0 --json"},
};
// clang-format on

}  // namespace

std::string examples_of(std::string_view command) {
  std::string text = "EXAMPLES:\n";
  for (const Example& example : kExamples) {
    if (example.command != command) continue;
    text += fmt::format("  # {}\n  atenfuzz", example.purpose);
    for (const std::string_view words : {example.command, example.arguments}) {
      if (!words.empty()) text += fmt::format(" {}", words);
    }
    text += '\n';
  }
  return text;
}

}  // namespace atenfuzz::cli
