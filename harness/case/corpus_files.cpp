#include "harness/case/corpus_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <regex>
#include <set>

#include "harness/case/read_json.hpp"
#include "harness/case/stored_case.hpp"
#include "harness/support/text.hpp"

namespace atenfuzz {

namespace {

std::string corpus_file_name(std::string_view text) {
  return fmt::format("{:016x}.jsonl", stable_hash(text));
}

/// libFuzzer names a file by its SHA-1, after the kind of fault if it is an artifact.
bool is_named_by_libfuzzer(const Path& file) {
  static const std::regex pattern("([a-z-]+-)?[0-9a-f]{40}");
  return !file.has_extension() && std::regex_match(file.filename().string(), pattern);
}

/// Whether a file below `folder` is among the earlier runs that a run's folder keeps.
bool is_of_earlier_run(const Path& file, const Path& folder) {
  if (!contains_any(file.native(), {"previous/"})) return false;
  Path above = folder;
  for (const Path& part : file.lexically_relative(folder)) {
    if (part == "previous" && (std::filesystem::exists(above / "summary.json") ||
                               std::filesystem::exists(above / "findings"))) {
      return true;
    }
    above /= part;
  }
  return false;
}

}  // namespace

std::vector<Path> write_corpus_files(const Path& folder, std::span<const std::string> lines) {
  constexpr std::size_t kFileBytes = std::size_t{4} << 20;
  std::vector<Path> files;
  std::string text;
  for (const std::string& line : lines) {
    text += line + '\n';
    if (text.size() < kFileBytes && &line != &lines.back()) continue;
    write_atomically(files.emplace_back(folder / corpus_file_name(text)), text);
    text.clear();
  }
  return files;
}

bool is_corpus_file(const Path& file) {
  return file.extension() == ".jsonl" &&
         file.filename().native().size() == corpus_file_name("").size() &&
         !std::filesystem::is_symlink(file) &&
         std::filesystem::file_size(file) <= kMaxDocumentBytes &&
         file.filename() == corpus_file_name(read_file(file));
}

std::vector<Path> stored_files(const Path& path) {
  const bool is_run = std::filesystem::exists(path / "summary.json") &&
                      std::filesystem::is_directory(path / "findings");
  std::vector<Path> files = files_under(is_run ? path / "findings" : path, {".json", ".jsonl", ""});
  std::erase_if(files, [&](const Path& file) {
    return file != path && ((!file.has_extension() && !is_named_by_libfuzzer(file)) ||
                            file.filename() == "summary.json" || is_of_earlier_run(file, path));
  });
  return files;
}

void for_each_document(const Path& file,
                       const std::function<void(std::string_view, const std::string&)>& visit) {
  if (lower_case(file.extension().string()) == ".jsonl") {
    return for_each_line(file, [&](std::size_t number, std::string_view line) {
      if (!is_blank(line)) visit(line, fmt::format("{}:{}", file.string(), number));
    });
  }
  // libFuzzer may keep the blank input that it starts with.
  const std::string text = read_file(file);
  if (!is_blank(text) || !is_named_by_libfuzzer(file)) visit(text, file.string());
}

void visit_case_in(std::string_view text, const std::string& source, const VisitCase& visit) {
  const Json json = parse_json(text, source);
  const Field document(json, source);
  try {
    visit(case_in(document), source);
  } catch (const std::bad_alloc&) {
    throw Error("{}: there is not enough memory to hold the case", source);
  }
}

void for_each_stored_case(const Path& path, const VisitCase& visit) {
  for (const Path& file : stored_files(path)) {
    for_each_document(file, [&](std::string_view text, const std::string& source) {
      visit_case_in(text, source, visit);
    });
  }
}

MergedCorpus merge_corpora(std::span<const Path> corpora, const Path& out) {
  const auto read_into = [](std::set<std::string>& lines, const Path& corpus) {
    for_each_stored_case(corpus, [&](const Field& stored, const std::string&) {
      read_as<StoredCase>(stored);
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
