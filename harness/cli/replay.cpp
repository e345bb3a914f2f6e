// `atenfuzz replay`: runs stored cases and findings.
#include <map>
#include <set>

#include "harness/case/corpus_files.hpp"
#include "harness/case/read_json.hpp"
#include "harness/case/wire.hpp"
#include "harness/cli/options.hpp"
#include "harness/cli/recorder.hpp"
#include "harness/report/terminal.hpp"

namespace atenfuzz::cli {
namespace {

struct ReplayOptions {
  TrialOptions trial;
  std::vector<Path> paths;
  std::vector<std::string> ops;
};

struct Corpus {
  std::vector<Batch> batches;
  /// For each overload that the release lacks, or has with other arguments: what each case says.
  std::map<std::string, std::vector<std::string>> lacking;
};

std::string hint_for(const std::string& op, const Catalog& catalog) {
  return catalog.find(op) == nullptr ? catalog.suggestion(op) : "";
}

/// A finding's, or null.
Json target_named_in(const Json& document) {
  const auto target = document.find("target");
  return target != document.end() && target->is_object() ? target->value("name", Json()) : Json();
}

/// Writing a run moves the folder's findings away, and with them the input.
void refuse_to_replace_input(const ReplayOptions& options) {
  if (options.trial.out.empty()) return;
  const Path out = std::filesystem::weakly_canonical(options.trial.out / "findings");
  for (const Path& path : options.paths) {
    const Path input = std::filesystem::canonical(findings_folder_or(path));
    if (input == out || input.parent_path() == out) {
      throw Error("--out: {} holds the findings that are replayed; choose another folder",
                  options.trial.out.string());
    }
  }
}

/// Reads every case before any is run, so that a bad file is reported at once.
Corpus load_corpus(const ReplayOptions& options, const Target& target) {
  const Catalog& catalog = target.catalog();
  const std::vector<const Schema*> selected =
      options.ops.empty() ? std::vector<const Schema*>() : catalog.select(options.ops);
  Corpus corpus;
  std::set<std::string> other_targets;
  std::map<std::string, Batch> by_op;
  for (const Path& path : options.paths) {
    for_each_stored_case(path, [&](const Field& stored, const std::string& source) {
      const Schema* schema = schema_of(stored, catalog);
      if (!selected.empty() && std::ranges::count(selected, schema) == 0) return;
      const Json own = target_named_in(stored.document());
      if (own.is_string() && own != target.info().name && other_targets.insert(own).second) {
        fmt::print(stderr, "atenfuzz: {} was found with --target {}, and is replayed on {}\n",
                   inert(source), inert(first_line(own.get<std::string>())),
                   inert(target.info().name));
      }
      if (schema == nullptr) {
        const std::string op = inert(first_line(stored["op"].text()));
        corpus.lacking[op].push_back(fmt::format("{}: unknown operator '{}'", source, op));
        return;
      }
      if (const auto change = change_of_signature(stored, *schema, target.info().release)) {
        corpus.lacking[schema->op].push_back(fmt::format("{}: {}", source, *change));
        return;
      }
      by_op[schema->op].schema = schema;
      by_op[schema->op].cases.push_back({encode(read_case(stored, catalog)), source});
    });
  }
  for (auto& [op, batch] : by_op) corpus.batches.push_back(std::move(batch));
  if (!corpus.batches.empty()) return corpus;
  if (corpus.lacking.empty()) {
    throw Error("no case was run: {} holds none", options.paths.front().string());
  }
  const auto& [op, errors] = *corpus.lacking.begin();
  throw Error("{}{}", errors.front(), hint_for(op, catalog));
}

Status run_replay(const ReplayOptions& options) {
  refuse_to_replace_input(options);
  const Setup setup(options.trial);
  const Catalog& catalog = setup.target->catalog();
  const Corpus corpus = load_corpus(options, *setup.target);
  Recorder recorder(*setup.settings, options.trial.out, corpus.batches.size());
  for (const auto& [op, errors] : corpus.lacking) {
    fmt::print(stderr, "atenfuzz: {}, so {} unsupported by this release{}\n", inert(errors.front()),
               counted(errors.size(), "case") + (errors.size() == 1 ? " is" : " are"),
               hint_for(op, catalog));
    recorder.summary().add({{"op", op},
                            {"cases", errors.size()},
                            {"accepted", 0},
                            {"compared", 0},
                            {"unsupported", errors.size()}});
  }
  recorder.record(
      [&](const OnOverload& on_overload) { replay(*setup.settings, corpus.batches, on_overload); });
  std::multimap<std::string, const Json*> by_source;
  for (const Json& finding : recorder.summary().findings()) {
    by_source.emplace(finding["source"], &finding);
  }
  for (const auto& [source, finding] : by_source) {
    const char* note = finding->at("confirmed") == false ? " (unconfirmed)"
                       : finding->at("known") == true    ? " (known)"
                                                         : "";
    fmt::print("{}: {}{}\n", inert(source), inert_value(finding->at("title")), note);
  }
  if (!by_source.empty()) fmt::print("\n");
  return recorder.conclude();
}

}  // namespace

void add_replay(CLI::App& app, Status& status) {
  const auto options = std::make_shared<ReplayOptions>();
  CLI::App& command = *app.add_subcommand("replay", "Run stored cases and findings again");
  command
      .add_option("paths", options->paths,
                  "Cases, findings, .jsonl files of cases, and folders of them")
      ->type_name("PATH")
      ->required()
      ->check(CLI::ExistingPath.description(""));
  command.add_option("--ops", options->ops, "Only the cases of these operators")
      ->type_name("GLOB,...")
      ->delimiter(',')
      ->allow_extra_args(false);
  add_trial_options(command, options->trial);
  command.callback([options, &status] { status = run_replay(*options); });
}

}  // namespace atenfuzz::cli
