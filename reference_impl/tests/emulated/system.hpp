// What the emulator needs around its system calls.
#pragma once

#include <unistd.h>

#include <cstdio>
#include <cstdlib>

namespace atenfuzz::emulated {

/// A failure of the emulator itself must not pass for one of CUDA's errors.
inline void insist(bool has_worked, const char* action) {
  if (has_worked) return;
  std::fputs("the CUDA emulator could not ", stderr);
  std::perror(action);
  std::abort();
}

class FileDescriptor {
 public:
  explicit FileDescriptor(int number) : number_(number) {}
  FileDescriptor(const FileDescriptor&) = delete;
  FileDescriptor& operator=(const FileDescriptor&) = delete;
  ~FileDescriptor() { close(number_); }

  int get() const { return number_; }

 private:
  int number_;
};

}  // namespace atenfuzz::emulated
