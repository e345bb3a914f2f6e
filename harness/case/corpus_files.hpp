// A corpus on disk: files of one case a line, each named by its content, so that folders merge by
// copying.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "harness/support/files.hpp"

namespace atenfuzz {

/// Each of `lines` is a case. Gives the files, of a few megabytes at most, that now hold them.
std::vector<Path> write_corpus_files(const Path& folder, std::span<const std::string> lines);

}  // namespace atenfuzz
