// Cases on disk. A corpus is written as files of one case a line, each named by its content, so
// that folders merge by copying.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "harness/support/files.hpp"
#include "harness/support/json.hpp"

namespace atenfuzz {

/// Each of `lines` is a case. Gives the files, of a few megabytes at most, that now hold them.
std::vector<Path> write_corpus_files(const Path& folder, std::span<const std::string> lines);

/// The `findings` folder if `path` is a run's, and otherwise `path`.
Path findings_folder_or(const Path& path);

/// The file itself, or those of cases, findings and libFuzzer's inputs in a folder.
std::vector<Path> stored_files(const Path& path);

/// Visits each case in a `.json` file, a `.jsonl` file or a folder of them. `source` is the file,
/// and the line if it has many cases.
void for_each_stored_case(
    const Path& path,
    const std::function<void(const Field& stored, const std::string& source)>& visit);

struct MergedCorpus {
  std::size_t cases;  // in the folder now
  std::size_t added;
};

/// Adds to `out` the cases that it lacks, each once.
MergedCorpus merge_corpora(std::span<const Path> corpora, const Path& out);

}  // namespace atenfuzz
