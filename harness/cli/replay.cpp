// `atenfuzz replay`: runs stored cases and findings.
#include <map>
#include <memory>

#include "harness/campaign/in_child.hpp"
#include "harness/case/corpus_files.hpp"
#include "harness/case/other_release.hpp"
#include "harness/case/read_json.hpp"
#include "harness/case/wire.hpp"
#include "harness/cli/finding_options.hpp"
#include "harness/cli/run_writer.hpp"
#include "harness/report/merge.hpp"
#include "harness/report/terminal.hpp"
#include "harness/report/text.hpp"
#include "harness/triage/stored_finding.hpp"

namespace atenfuzz::cli {
namespace {

struct ReplayOptions : FindingOptions {
  std::vector<Path> paths;
  std::vector<std::string> ops;
};

/// The stored cases that are run with one target and the same settings.
struct Group {
  struct Document {
    std::string text;
    std::string source;
    std::unique_ptr<Finding> finding;  // it is large, and a corpus has none
  };

  TestOptions options;
  std::vector<Document> documents;
};

/// Covers every option that a finding can set, so equal keys mean the same setup.
std::string group_key(const TestOptions& options) {
  return compact({options.target.target, options.target.device, options.target.threads,
                  options.target.is_dynamic, options.target.libraries, options.against.name,
                  options.against.libraries.has_value(),
                  options.against.libraries.value_or(std::vector<Path>()), options.reference,
                  options.oracles, options.strict, options.tolerance_entries, options.timeout,
                  options.memory_mb, options.environment});
}

/// Reads every file before anything is run, so that a bad one is reported at once. The largest
/// group comes first.
std::vector<Group> read_groups(ReplayOptions& options) {
  std::map<std::string, Group> by_key;
  const auto add = [&](const TestOptions& own, const std::string& key, Group::Document document) {
    Group& group = by_key[key];
    if (group.documents.empty()) group.options = own;
    group.documents.push_back(std::move(document));
  };
  const std::string usual_key = group_key(options.test);
  std::vector<Group::Document> findings;
  for (const Path& path : options.paths) {
    for (const Path& file : stored_files(path)) {
      for_each_document(file, [&](std::string_view text, const std::string& source) {
        const Json json = parse_json(text, source);
        if (!is_finding(json)) return add(options.test, usual_key, {std::string(text), source});
        Finding finding = upgraded(read_as<Finding>(Field(json, source)), file);
        if (!options.ops.empty() &&
            std::ranges::none_of(finding.test_case.ops(), [&](const std::string& op) {
              return any_glob_names(options.ops, op);
            }))
          return;
        options.announce(finding);
        findings.push_back(
            {std::string(text), source, std::make_unique<Finding>(std::move(finding))});
      });
    }
  }
  for (Group::Document& document : findings) {
    const TestOptions own = options.for_finding(*document.finding);
    add(own, group_key(own), std::move(document));
  }

  std::vector<Group> groups;
  groups.reserve(by_key.size());
  for (auto& [key, group] : by_key) groups.push_back(std::move(group));
  std::ranges::stable_sort(groups, std::greater(),
                           [](const Group& group) { return group.documents.size(); });
  return groups;
}

struct LoadedCases {
  std::vector<Batch> batches;
  /// For each overload that the release lacks, or has with other arguments: what each case says.
  std::map<std::string, std::vector<std::string>> lacking;
};

std::string hint_for(const std::string& op, const Catalog& catalog) {
  return catalog.find(op) == nullptr ? catalog.suggestion(op) : "";
}

LoadedCases load_group(const Group& group, const ReplayOptions& options, const Settings& settings) {
  const Catalog& catalog = settings.context.catalog;
  const std::vector<const Schema*> selected =
      options.ops.empty() ? std::vector<const Schema*>() : catalog.select(options.ops);
  LoadedCases loaded;
  std::map<std::string, Batch> by_op;
  const auto load = [&](const Field& stored, const std::string& source) {
    const auto given = read_as<StoredCase>(stored);
    const Schema* schema = catalog.find(given.op());
    const auto is_selected = [&](const std::string& op) {
      return std::ranges::count(selected, catalog.find(op)) > 0;
    };
    if (!selected.empty() && std::ranges::none_of(given.ops(), is_selected)) return;
    const auto [test_case, obstacle] =
        read_case_on(stored, catalog, settings.context.target.release);
    const auto missing = missing_operator(stored, catalog);
    const std::string op = missing ? inert(first_line(*missing)) : schema->op;
    if (!test_case) return loaded.lacking[op].push_back(fmt::format("{}: {}", source, obstacle));
    by_op[op].schema = schema;
    by_op[op].cases.push_back({encode(*test_case), source});
  };
  for (const auto& [text, source, finding] : group.documents) {
    if (finding) options.check_setup(*finding, settings);
    visit_case_in(text, source, load);
  }
  for (auto& [op, batch] : by_op) loaded.batches.push_back(std::move(batch));
  return loaded;
}

/// Gives no summary if `--ops` leaves none of its cases.
StoredRun replay_group(Group group, const ReplayOptions& options, bool is_alone) {
  const Path out = is_alone ? options.test.out : Path();
  const Setup setup(group.options);
  const Catalog& catalog = setup.target->catalog();
  const auto [batches, lacking] = load_group(group, options, *setup.settings);
  // This frees their memory too, so that no worker is forked with it.
  group.documents = std::vector<Group::Document>();
  if (batches.empty() && lacking.empty()) return {};
  if (batches.empty() && is_alone) {
    const auto& [op, errors] = *lacking.begin();
    throw Error("{}{}", errors.front(), hint_for(op, catalog));
  }

  RunWriter writer(*setup.settings, out, batches.size());
  for (const auto& [op, errors] : lacking) {
    fmt::print(stderr, "atenfuzz: {}, so {} unsupported by this release{}\n", inert(errors.front()),
               counted(errors.size(), "case") + (errors.size() == 1 ? " is" : " are"),
               hint_for(op, catalog));
    writer.add({op, {.cases = errors.size(), .unsupported = errors.size()}});
  }
  writer.record(
      [&](const OnOverload& on_overload) { replay(*setup.settings, batches, on_overload); });
  return {out, writer.summary().to_json(true), writer.summary().findings()};
}

MergedRun joint_report(std::span<const StoredRun> parts) {
  MergedRun joint = join_runs(parts);
  for (const StoredRun& part : parts) {
    Json& setup = joint.summary["setups"].emplace_back();
    for (const char* name :
         {"target", "against", "reference", "oracles", "strict", "dynamic", "threads", "cases"}) {
      if (part.summary.contains(name)) setup[name] = part.summary[name];
    }
  }
  return joint;
}

/// Runs each group in its own process and writes one report, with one finding for each id. Returns
/// the findings of all groups.
StoredRun replay_groups(std::vector<Group> groups, const ReplayOptions& options) {
  StoredRun whole{options.test.out};
  std::optional<RunFolder> folder;
  if (!whole.path.empty()) folder.emplace(whole.path);
  std::vector<StoredRun> parts;
  for (Group& group : groups) {
    const bool is_last = &group == &groups.back();
    std::optional<StoredRun> replayed =
        in_child([&] { return replay_group(std::move(group), options, false); });
    if (!replayed)
      throw Error("{}: the process that replayed it died", group.documents.front().source);
    StoredRun& part = *replayed;
    if (!part.summary.is_null()) {
      whole.findings.insert(whole.findings.end(), part.findings.begin(), part.findings.end());
      parts.push_back(std::move(part));
    }
    if (parts.empty()) continue;
    MergedRun joint = joint_report(parts);
    whole.summary = std::move(joint.summary);
    whole.summary["complete"] = is_last;
    if (!folder) continue;
    for (const Finding& finding : joint.findings) write_finding(whole.path, finding);
    folder->write_summary(whole.summary);
  }
  return whole;
}

void print_by_source(std::span<const Finding> findings) {
  std::multimap<std::string, const Finding*> by_source;
  for (const Finding& finding : findings) by_source.emplace(finding.source, &finding);
  for (const auto& [source, finding] : by_source) {
    const std::string note =
        finding->is_new() ? "" : fmt::format(" ({})", status_of_finding(*finding));
    fmt::print("{}: {}{}\n", inert(source), inert(finding->title), note);
  }
  if (!by_source.empty()) fmt::print("\n");
}

Status run_replay(ReplayOptions& options) {
  const Path& out = options.test.out;
  refuse_to_displace(options.paths, out);
  std::vector<Group> groups = read_groups(options);
  const StoredRun run = groups.size() == 1 ? replay_group(std::move(groups.front()), options, true)
                        : groups.empty()   ? StoredRun()
                                           : replay_groups(std::move(groups), options);
  if (run.summary.is_null()) {
    throw Error("no case was run: {} holds none{}", options.paths.front().string(),
                options.ops.empty() ? "" : " that --ops selects");
  }
  print_by_source(run.findings);
  print_summary(run.summary, out);
  return status_of_run(run.summary);
}

}  // namespace

void add_replay(CLI::App& app, Status& status) {
  const auto options = std::make_shared<ReplayOptions>();
  CLI::App& command = *app.add_subcommand("replay", "Run stored cases and findings again");
  add_option(command, "paths PATH", options->paths,
             "Cases, findings, .jsonl files of cases, and folders of them")
      ->required()
      ->check(CLI::ExistingPath.description(""));
  add_option(command, "--ops GLOB,...", options->ops, "Only the cases of these operators");
  options->add_to(command);
  command.callback([options, &status] { status = run_replay(*options); });
}

}  // namespace atenfuzz::cli
