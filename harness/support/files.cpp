#include "harness/support/files.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "harness/support/environment.hpp"
#include "harness/support/error.hpp"
#include "harness/support/text.hpp"

namespace atenfuzz {
namespace {

namespace fs = std::filesystem;

void for_each_chunk(const Path& path, const std::function<void(std::string_view)>& visit) {
  const Descriptor file = open_file(path, O_RDONLY);
  const std::string attempt = "read " + path.string();
  std::array<char, 1 << 16> buffer;
  while (const auto size = checked(read(file.get(), buffer.data(), buffer.size()), attempt)) {
    visit({buffer.data(), static_cast<std::size_t>(size)});
  }
}

/// Locks what was opened at `path`. False if another process has renamed or removed it meanwhile.
bool lock_in_place(const Descriptor& opened, const Path& path) {
  flock(opened.get(), LOCK_EX);  // a file system without locks still serves one process
  struct stat held{};
  struct stat named{};
  return fstat(opened.get(), &held) == 0 && lstat(path.c_str(), &named) == 0 &&
         held.st_ino == named.st_ino;
}

bool replace_contents(const Descriptor& file, std::string_view text) {
  struct stat before{};
  if (fstat(file.get(), &before) != 0 || (before.st_size > 0 && ftruncate(file.get(), 0) != 0)) {
    return false;
  }
  while (!text.empty()) {
    const ssize_t count = write(file.get(), text.data(), text.size());
    if (count < 0) return false;
    text.remove_prefix(count);
  }
  return close(dup(file.get())) == 0;  // a network file system tells only then that it is full
}

/// Only root may give a file away, so the owner is kept where that is possible.
bool take_mode_and_owner(const Descriptor& file, const struct stat& of) {
  if (fchown(file.get(), of.st_uid, of.st_gid) != 0)
    std::ignore = fchown(file.get(), -1, of.st_gid);
  return fchmod(file.get(), of.st_mode & ALLPERMS) == 0;
}

void replace_file(const Path& path, std::string_view text, const struct stat* earlier) {
  if (path.has_parent_path()) make_folder(path.parent_path());
  // Writers share one temporary name under a lock, so a killed writer's file is reused.
  const Path partial = path.parent_path() / fmt::format(".atenfuzz-{}.partial", geteuid());
  const std::string attempt = "write " + path.string();
  Descriptor file;
  do {
    constexpr int kFlags = O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC;
    file = Descriptor(checked(open(partial.c_str(), kFlags, 0666), attempt));
  } while (!lock_in_place(file, partial));
  if ((earlier != nullptr && !take_mode_and_owner(file, *earlier)) ||
      !replace_contents(file, text) || rename(partial.c_str(), path.c_str()) != 0) {
    const std::string cause = std::strerror(errno);
    unlink(partial.c_str());
    throw Error("cannot {}: {}", attempt, cause);
  }
}

constexpr std::string_view kTemporaryPrefix = "atenfuzz-temporary-";

void remove_abandoned_folders(const Path& parent) {
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(parent, ignored)) {
    if (!entry.path().filename().string().starts_with(kTemporaryPrefix)) continue;
    const Descriptor folder(open(entry.path().c_str(), O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    struct stat status{};
    const bool is_ours = fstat(folder.get(), &status) == 0 && status.st_uid == geteuid();
    if (is_ours && flock(folder.get(), LOCK_EX | LOCK_NB) == 0) fs::remove_all(entry, ignored);
  }
}

}  // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

Descriptor open_file(const Path& path, int flags) {
  const std::string attempt = "open " + path.string();
  return Descriptor(checked(open(path.c_str(), flags | O_CLOEXEC, 0666), attempt));
}

std::string read_file(const Path& path) {
  std::string text;
  for_each_chunk(path, [&](std::string_view chunk) {
    text += chunk;
    if (text.size() > kMaxDocumentBytes) {
      throw Error("{}: the file is over the limit of {} MiB", path.string(),
                  kMaxDocumentBytes >> 20);
    }
  });
  return text;
}

void for_each_line(const Path& path,
                   const std::function<void(std::size_t, std::string_view)>& visit) {
  std::size_t number = 1;
  std::string line;
  for_each_chunk(path, [&](std::string_view chunk) {
    while (true) {
      const std::size_t end = chunk.find('\n');
      line += chunk.substr(0, end);
      if (line.size() > kMaxDocumentBytes) {
        throw Error("{}:{}: the line is over the limit of {} MiB", path.string(), number,
                    kMaxDocumentBytes >> 20);
      }
      if (end == std::string_view::npos) return;
      visit(number++, line);
      line.clear();
      chunk.remove_prefix(end + 1);
    }
  });
  if (!line.empty()) visit(number, line);
}

void write_atomically(const Path& path, std::string_view text) {
  replace_file(path, text, nullptr);
}

void keep_as_backup(const Path& file) {
  const auto backup = [&](int number) { return fmt::format("{}.~{}~", file.string(), number); };
  int number = 1;
  while (fs::exists(backup(number))) ++number;
  fs::rename(file, backup(number));
}

Path real_file(const Path& path) {
  constexpr int kMostLinks = 40;
  Path file = fs::absolute(path);
  for (int links = 0; links < kMostLinks && fs::is_symlink(file); ++links) {
    file = file.parent_path() / fs::read_symlink(file);
  }
  return fs::weakly_canonical(file);
}

void rewrite_file(const Path& path, std::string_view text) {
  const Path file = real_file(path);
  struct stat earlier{};
  if (stat(file.c_str(), &earlier) != 0) return write_atomically(file, text);
  checked(access(file.c_str(), W_OK), "write " + path.string());
  replace_file(file, text, &earlier);
}

void make_folder(const Path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) throw Error("cannot create the folder {}: {}", path.string(), error.message());
}

void make_writable_folder(const Path& path) {
  make_folder(path);
  checked(access(path.c_str(), W_OK), "write to " + path.string());
}

bool is_within(const Path& path, const Path& folder) {
  const auto resolved = [](const Path& given) { return fs::weakly_canonical(fs::absolute(given)); };
  return *resolved(path).lexically_relative(resolved(folder)).begin() != "..";
}

std::vector<Path> files_under(const Path& path,
                              std::initializer_list<std::string_view> extensions) {
  if (!fs::is_directory(path)) return {path};
  std::vector<Path> files;
  for (const auto& entry : fs::recursive_directory_iterator(path)) {
    // macOS and Emacs leave such files beside those that a user has copied or is editing.
    const std::string name = entry.path().filename();
    if (!entry.is_directory() && !name.starts_with("._") && !name.starts_with(".#") &&
        is_one_of(lower_case(entry.path().extension().string()), extensions)) {
      files.push_back(entry.path());
    }
  }
  std::ranges::sort(files);
  return files;
}

Descriptor lock_file(const Path& path) {
  make_folder(path.parent_path());
  Descriptor file = open_file(path, O_RDWR | O_CREAT);
  checked(flock(file.get(), LOCK_EX), "lock " + path.string());
  return file;
}

Descriptor lock_folder(const Path& path, Holder holder) {
  Descriptor folder(open(path.c_str(), O_DIRECTORY | O_CLOEXEC));
  flock(folder.get(), holder == Holder::Reader ? LOCK_SH : LOCK_EX);
  return folder;
}

TemporaryFolder::TemporaryFolder() {
  const Path parent = fs::absolute(environment_variable("TMPDIR", "/tmp"));
  remove_abandoned_folders(parent);
  // Until it is locked, another process may take it for an abandoned one.
  do {
    std::string name = parent / fmt::format("{}XXXXXX", kTemporaryPrefix);
    if (mkdtemp(name.data()) == nullptr) {
      throw Error("cannot create a temporary folder in {}: {}; set TMPDIR to another place",
                  parent.string(), std::strerror(errno));
    }
    path_ = name;
    const int opened = open(name.c_str(), O_DIRECTORY | O_CLOEXEC);
    if (opened < 0 && errno != ENOENT) checked(opened, "open " + name);
    in_use_ = Descriptor(opened);
  } while (!lock_in_place(in_use_, path_));
  path_ /= "files";  // a subfolder, which callers can lock while we hold its parent
  make_folder(path_);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_.parent_path(), ignored);
}

}  // namespace atenfuzz
