// The libraries of this process, as the dynamic linker knows them.
#pragma once

#include <link.h>

#include <cstdint>
#include <span>
#include <vector>

#include "harness/support/files.hpp"

namespace atenfuzz {

struct LoadedLibrary {
  using Segment = ElfW(Phdr);

  Path file;  // canonical
  std::uintptr_t base;
  std::span<const Segment> segments;
};

/// The program is among them. Those without a file are not.
std::vector<LoadedLibrary> loaded_libraries();

}  // namespace atenfuzz
