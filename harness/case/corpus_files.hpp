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

/// Whether `write_corpus_files` wrote and named the file, and nobody has changed it since.
bool is_corpus_file(const Path& file);

/// The file itself, or those of cases, findings and libFuzzer's inputs in a folder.
std::vector<Path> stored_files(const Path& path);

/// Visits the text of each case or finding in one of those files. `source` is the file, and the
/// line if it has many.
void for_each_document(
    const Path& file,
    const std::function<void(std::string_view text, const std::string& source)>& visit);

using VisitCase = std::function<void(const Field& stored, const std::string& source)>;

/// Visits the case that such a text holds.
void visit_case_in(std::string_view text, const std::string& source, const VisitCase& visit);

/// Visits each case in a `.json` file, a `.jsonl` file or a folder of them.
void for_each_stored_case(const Path& path, const VisitCase& visit);

struct MergedCorpus {
  std::size_t cases;  // in the folder now
  std::size_t added;
};

/// Adds to `out` the cases that it lacks, each once.
MergedCorpus merge_corpora(std::span<const Path> corpora, const Path& out);

}  // namespace atenfuzz
