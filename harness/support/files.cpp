#include "harness/support/files.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>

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
  if (path.has_parent_path()) make_folder(path.parent_path());
  const Path partial = fmt::format("{}.{}.partial", path.string(), getpid());
  std::ofstream file(partial, std::ios::binary);
  file << text;
  file.close();
  if (!file || rename(partial.c_str(), path.c_str()) != 0) {
    const std::string cause = std::strerror(errno);
    unlink(partial.c_str());
    throw Error("cannot write {}: {}", path.string(), cause);
  }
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
    if (!entry.is_directory() &&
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

TemporaryFolder::TemporaryFolder() {
  std::string name = fs::temp_directory_path() / "atenfuzz-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    throw Error("cannot create the folder {}: {}", name, std::strerror(errno));
  }
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace atenfuzz
