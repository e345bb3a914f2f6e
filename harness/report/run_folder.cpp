#include "harness/report/run_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include "harness/case/corpus_files.hpp"
#include "harness/report/stored_run.hpp"
#include "harness/report/terminal.hpp"

namespace atenfuzz {

bool is_finding_id(std::string_view text) {
  constexpr std::size_t kLength = 16;
  return text.size() == kLength &&
         text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

Path finding_file(const Path& run, const std::string& id) {
  return run / "findings" / (id + ".json");
}

void write_finding(const Path& run, const Finding& finding) {
  write_atomically(finding_file(run, finding.id), pretty(finding.to_json()));
}

void refuse_to_displace(std::span<const Path> inputs, const Path& out) {
  const Path findings = out / "findings";
  if (out.empty() || !std::filesystem::is_directory(findings)) return;
  for (const Path& input : inputs) {
    for (const Path& file : stored_files(input)) {
      const Path real =
          std::filesystem::is_symlink(file) ? std::filesystem::weakly_canonical(file) : file;
      if (is_finding_id(real.stem().native()) && is_within(real, findings)) {
        throw Error("--out: {} holds findings that are read from {}; choose another folder",
                    out.string(), input.string());
      }
    }
  }
}

RunFolder::RunFolder(Path path) : path_(std::move(path)) {
  if (std::filesystem::exists(std::filesystem::symlink_status(summary_file()))) {
    try {
      read_summary(summary_file());
    } catch (const Error& error) {
      throw Error(
          "--out: {} is not the summary of a run, and is left as it is; choose another folder ({})",
          summary_file().string(), error.what());
    }
  }
  make_writable_folder(path_);
  make_folder(path_ / "findings");
  in_use_ = open_file(path_, O_RDONLY);
  if (flock(in_use_.get(), LOCK_EX | LOCK_NB) == 0) move_earlier_run();
  checked(flock(in_use_.get(), LOCK_SH), "lock " + path_.string());
}

void RunFolder::write_summary(const Json& summary) {
  if (std::filesystem::exists(summary_file()) && read_file(summary_file()) != written_)
    copy_other_run();
  written_ = pretty(summary);
  write_atomically(summary_file(), written_);
}

std::vector<Path> RunFolder::finding_files() const {
  std::vector<Path> files = files_under(path_ / "findings", {".json"});
  std::erase_if(files, [&](const Path& file) {
    return !is_finding_id(file.stem().native()) || file != finding_file(path_, file.stem());
  });
  return files;
}

Path RunFolder::make_place_for_earlier_run() const {
  make_folder(path_ / "previous");
  const std::vector<Path> earlier = earlier_runs(path_);
  for (std::uint64_t number = earlier.empty() ? 1 : std::stoull(earlier.front().filename()) + 1;;
       ++number) {
    Path place = path_ / "previous" / std::to_string(number);
    if (std::filesystem::exists(place) || !std::filesystem::create_directory(place)) continue;
    make_folder(place / "findings");
    return place;
  }
}

void RunFolder::move_earlier_run() const {
  const std::vector<Path> files = finding_files();
  const bool has_summary = std::filesystem::exists(summary_file());
  if (files.empty() && !has_summary) return;
  const Path place = make_place_for_earlier_run();
  // First, so that a kill leaves no summary that counts findings which have gone.
  if (has_summary) std::filesystem::rename(summary_file(), place / "summary.json");
  for (const Path& file : files) std::filesystem::rename(file, finding_file(place, file.stem()));
  fmt::print(stderr, "atenfuzz: the earlier run in {} is now in {}\n", inert(path_.string()),
             inert(place.string()));
}

void RunFolder::copy_other_run() const {
  const Json other = read_summary(summary_file());
  if (other["cases"] == 0) return;  // it has only begun, and will write again
  const Path place = make_place_for_earlier_run();
  write_atomically(place / "summary.json", pretty(other));
  for (const Path& file : finding_files()) {
    if (other["ops"].contains(read_json(file).value("op", ""))) {
      std::filesystem::copy_file(file, finding_file(place, file.stem()));
    }
  }
  fmt::print(stderr, "atenfuzz: another run wrote to {} meanwhile, and is kept in {}\n",
             inert(path_.string()), inert(place.string()));
}

}  // namespace atenfuzz
