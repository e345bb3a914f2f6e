// `atenfuzz merge`: joins shards, campaigns and corpora.
#include <fmt/ranges.h>

#include "harness/case/corpus_files.hpp"
#include "harness/cli/run_writer.hpp"
#include "harness/report/kind_of_run.hpp"
#include "harness/report/merge.hpp"

namespace atenfuzz::cli {
namespace {

bool is_same_place(const Path& one, const Path& other) {
  return is_within(one, other) && is_within(other, one);
}

[[noreturn]] void refuse_out(const Path& out) {
  throw Error("--out: {} is one of the runs to merge; choose another folder", out.string());
}

bool is_shard_folder(const Path& run) {
  return shard_count(read_summary(run / "summary.json")) > 1;
}

struct MergeInputs {
  std::vector<Path> runs;
  std::vector<Path> corpora;
  std::vector<Path> empty;  // a shard that never began leaves nothing, or no folder at all

  bool has_out_among_runs = false;

  /// `path` is a run, a folder of runs or a corpus.
  void add(const Path& path, const Path& out) {
    namespace fs = std::filesystem;
    if (is_run_folder(path)) {
      if (is_same_place(path, out)) refuse_out(out);
      runs.push_back(path);
      if (fs::is_directory(path / "corpus")) corpora.push_back(path / "corpus");
      return;
    }
    if (fs::is_directory(path / "findings")) {
      throw Error("{} has findings, but no summary.json", path.string());
    }
    std::error_code no_such_folder;
    const std::vector<Path> inside(fs::directory_iterator(path, no_such_folder), {});
    if (std::ranges::any_of(inside, is_run_folder)) {
      for (const Path& part : inside) {
        const bool is_written = is_same_place(part, out) || is_same_place(part, out / "corpus");
        if (fs::is_directory(part) && !is_written) add(part, out);
        if (is_written && is_run_folder(part)) has_out_among_runs = true;
      }
    } else {
      (fs::exists(path) && !stored_files(path).empty() ? corpora : empty).push_back(path);
    }
  }
};

std::size_t merge_corpora_into(const Path& folder, std::span<const Path> corpora) {
  const auto [cases, added] = merge_corpora(corpora, folder);
  fmt::print("Added {} to {}, which now holds {}\n", counted(added, "case"), folder.string(),
             cases);
  return cases;
}

Status run_merge(std::span<const Path> paths, const Path& out) {
  if (out.empty()) throw Error("--out may not be empty");
  MergeInputs inputs;
  for (const Path& path : paths) inputs.add(path, out);
  // --out may be among the inputs only if it is an earlier merge: an unsharded run among shards.
  if (inputs.has_out_among_runs &&
      (!is_run_folder(out) || is_shard_folder(out) || inputs.runs.empty() ||
       !std::ranges::all_of(inputs.runs, is_shard_folder))) {
    refuse_out(out);
  }
  if (inputs.runs.empty() && inputs.corpora.empty()) {
    throw Error("there is nothing to merge: {} holds no run and no case", paths.front().string());
  }
  std::vector<std::string> gaps;
  for (const Path& path : inputs.empty) {
    if (!std::filesystem::exists(path)) gaps.push_back(path.string() + " does not exist");
  }
  const auto require_no_gap = [&] {
    if (gaps.empty()) return;
    throw Error("what was merged into {} is incomplete:\n  {}", out.string(),
                fmt::join(gaps, "\n  "));
  };
  if (inputs.runs.empty()) {
    if (is_run_folder(out)) throw Error("--out: {} holds a run, not a corpus", out.string());
    merge_corpora_into(out, inputs.corpora);
    require_no_gap();
    return Status::Clean;
  }

  std::vector<StoredRun> parts;
  std::ranges::transform(inputs.runs, std::back_inserter(parts), read_run);
  MergedRun merged = merge_runs(std::move(parts));
  gaps.insert(gaps.begin(), merged.gaps.begin(), merged.gaps.end());
  merged.summary["complete"] = gaps.empty();
  RunFolder folder(out);
  if (!inputs.corpora.empty()) {
    merged.summary["corpus"] = merge_corpora_into(out / "corpus", inputs.corpora);
  }
  for (const Finding& finding : merged.findings) write_finding(out, finding);
  folder.write_summary(merged.summary);
  print_summary(merged.summary, out);
  require_no_gap();
  return status_of_run(merged.summary);
}

}  // namespace

void add_merge(CLI::App& app, Status& status) {
  struct MergeOptions {
    std::vector<Path> paths;
    Path out;
  };
  const auto options = std::make_shared<MergeOptions>();
  CLI::App& command = *app.add_subcommand("merge", "Join the shards of a run, or corpora");
  add_option(command, "folders DIR", options->paths, "Runs, folders of runs, and corpora")
      ->required();
  add_option(command, "--out DIR", options->out, "Where the whole goes")->required();
  ignore_torch_option(command);
  command.callback([options, &status] { status = run_merge(options->paths, options->out); });
}

}  // namespace atenfuzz::cli
