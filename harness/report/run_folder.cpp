#include "harness/report/run_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

namespace atenfuzz {

RunFolder::RunFolder(Path path) : path_(std::move(path)) {
  make_folder(path_ / "findings");
  checked(access(path_.c_str(), W_OK), "write to " + path_.string());
  in_use_ = open_file(path_, O_RDONLY);
  if (flock(in_use_.get(), LOCK_EX | LOCK_NB) == 0) {
    for (const Path& file : files_under(path_ / "findings", {".json"})) {
      make_folder(path_ / "previous");
      std::filesystem::rename(file, path_ / "previous" / file.filename());
    }
  }
  checked(flock(in_use_.get(), LOCK_SH), "lock " + path_.string());
}

Path RunFolder::file_of(const Json& finding) const {
  return path_ / "findings" / (finding["id"].get<std::string>() + ".json");
}

void RunFolder::write_finding(const Json& finding) const {
  write_atomically(file_of(finding), pretty(finding));
}

void RunFolder::write_summary(const Json& summary) const {
  write_atomically(path_ / "summary.json", pretty(summary));
}

}  // namespace atenfuzz
