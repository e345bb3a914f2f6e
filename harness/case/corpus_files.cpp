#include "harness/case/corpus_files.hpp"

#include <fmt/format.h>

#include "harness/support/text.hpp"

namespace atenfuzz {

std::vector<Path> write_corpus_files(const Path& folder, std::span<const std::string> lines) {
  constexpr std::size_t kFileBytes = std::size_t{4} << 20;
  std::vector<Path> files;
  std::string text;
  for (const std::string& line : lines) {
    text += line + '\n';
    if (text.size() < kFileBytes && &line != &lines.back()) continue;
    write_atomically(files.emplace_back(folder / fmt::format("{:016x}.jsonl", stable_hash(text))),
                     text);
    text.clear();
  }
  return files;
}

}  // namespace atenfuzz
