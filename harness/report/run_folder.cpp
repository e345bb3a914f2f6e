#include "harness/report/run_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>

namespace atenfuzz {
namespace {

Path finding_file(const Path& run, const std::string& id) {
  return run / "findings" / (id + ".json");
}

}  // namespace

bool is_finding_id(std::string_view text) {
  constexpr std::size_t kLength = 16;
  return text.size() == kLength &&
         text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

void write_finding(const Path& run, const Json& finding) {
  write_atomically(finding_file(run, finding["id"]), pretty(finding));
}

RunFolder::RunFolder(Path path) : path_(std::move(path)) {
  make_writable_folder(path_);
  make_folder(path_ / "findings");
  in_use_ = open_file(path_, O_RDONLY);
  if (flock(in_use_.get(), LOCK_EX | LOCK_NB) == 0) {
    for (const Path& file : files_under(path_ / "findings", {".json"})) {
      const std::string id = file.stem();
      if (!is_finding_id(id) || file != finding_file(path_, id)) continue;  // it is not ours
      make_folder(path_ / "previous");
      std::filesystem::rename(file, path_ / "previous" / file.filename());
    }
  }
  checked(flock(in_use_.get(), LOCK_SH), "lock " + path_.string());
}

void RunFolder::write_summary(const Json& summary) const {
  write_atomically(path_ / "summary.json", pretty(summary));
}

}  // namespace atenfuzz
