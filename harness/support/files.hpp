// Files and folders, with errors that name them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace atenfuzz {

using Path = std::filesystem::path;

/// The most that one document may hold: a file, or a line of a `.jsonl` file.
inline constexpr std::size_t kMaxDocumentBytes = std::size_t{64} << 20;

/// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int get() const { return number_; }

 private:
  int number_;
};

Descriptor open_file(const Path& path, int flags);
std::string read_file(const Path& path);

/// Visits each line, numbered from 1, and holds only one at a time.
void for_each_line(const Path& path,
                   const std::function<void(std::size_t number, std::string_view line)>& visit);

/// Makes the folder if need be. Readers see the old file or the new one, never a part.
void write_atomically(const Path& path, std::string_view text);

/// Renames a file to `FILE.~1~`, or to the first such name that is free.
void keep_as_backup(const Path& file);

/// The file that a path names once its symbolic links are followed. It need not exist.
Path real_file(const Path& path);

/// As `write_atomically`, for a file of the user's: it is written through a link, keeps its mode
/// and its owner, and must be writable.
void rewrite_file(const Path& path, std::string_view text);

void make_folder(const Path& path);
/// The same, and it throws unless files can be made there.
void make_writable_folder(const Path& path);

/// Whether the path is the folder, or lies below it. Neither need exist.
bool is_within(const Path& path, const Path& folder);

/// The path itself if it is a file, or else the files below it with these extensions, sorted.
std::vector<Path> files_under(const Path& path, std::initializer_list<std::string_view> extensions);

/// Waits until no other process holds `path`, and holds it while the result lives.
Descriptor lock_file(const Path& path);

enum class Holder : std::uint8_t { Reader, Writer };

/// Locks a folder, which any number of readers may hold together. It holds nothing if there
/// is no such folder, or its file system has no locks.
Descriptor lock_folder(const Path& path, Holder holder);

/// A new folder, removed with its contents on destruction. If its process is killed, the next one
/// that is made removes it.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const Path& path() const { return path_; }

 private:
  Path path_;
  Descriptor in_use_;  // locked
};

}  // namespace atenfuzz
