#include "harness/case/corpus_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <regex>
#include <set>

#include "harness/case/read_json.hpp"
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

Path findings_folder_or(const Path& path) {
  const bool is_run = std::filesystem::exists(path / "summary.json") &&
                      std::filesystem::is_directory(path / "findings");
  return is_run ? path / "findings" : path;
}

std::vector<Path> stored_files(const Path& path) {
  std::vector<Path> files = files_under(findings_folder_or(path), {".json", ".jsonl", ""});
  // Of each run inside the folder, only the current findings count.
  std::erase_if(files, [&](const Path& file) {
    const Path inside = file.lexically_relative(path);
    // libFuzzer names a file by its SHA-1, after the kind of fault if it is an artifact.
    static const std::regex libfuzzers("([a-z-]+-)?[0-9a-f]{40}");
    if (file != path && !file.has_extension() &&
        !std::regex_match(file.filename().string(), libfuzzers)) {
      return true;
    }
    return inside.filename() == "summary.json" ||
           (inside.parent_path().filename() == "previous" &&
            std::filesystem::exists(file.parent_path() / "../summary.json"));
  });
  return files;
}

void for_each_stored_case(const Path& path,
                          const std::function<void(const Field&, const std::string&)>& visit) {
  const auto visit_text = [&](std::string_view text, const std::string& source) {
    const Json json = parse_json(text, source);
    const Field document(json, source);
    try {
      visit(case_in(document), source);
    } catch (const std::bad_alloc&) {
      throw Error("{}: there is not enough memory to hold the case", source);
    }
  };
  for (const Path& file : stored_files(path)) {
    if (lower_case(file.extension().string()) == ".jsonl") {
      for_each_line(file, [&](std::size_t number, std::string_view line) {
        if (!is_blank(line)) visit_text(line, fmt::format("{}:{}", file.string(), number));
      });
    } else if (const std::string text = read_file(file);
               file == path || file.has_extension() || !is_blank(text)) {
      visit_text(text, file.string());  // libFuzzer may keep the blank input that it starts with
    }
  }
}

MergedCorpus merge_corpora(std::span<const Path> corpora, const Path& out) {
  const auto read_into = [](std::set<std::string>& lines, const Path& corpus) {
    for_each_stored_case(corpus, [&](const Field& stored, const std::string&) {
      stored["op"].text();
      lines.insert(compact(stored.document()));
    });
  };
  std::set<std::string> held;
  std::set<std::string> given;
  if (std::filesystem::exists(out)) read_into(held, out);
  for (const Path& corpus : corpora) read_into(given, corpus);
  std::vector<std::string> added;
  std::ranges::set_difference(given, held, std::back_inserter(added));
  write_corpus_files(out, added);
  return {held.size() + added.size(), added.size()};
}

}  // namespace atenfuzz
