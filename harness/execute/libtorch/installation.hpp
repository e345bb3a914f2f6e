// Finds the LibTorch that the user means, and fetches a release on first use.
#pragma once

#include <optional>
#include <string>

#include "harness/support/files.hpp"

namespace atenfuzz {

struct Installation {
  Path libraries;              // holds libtorch_cpu.so
  Path headers;                // holds ATen/
  std::optional<Path> python;  // the one that imports it, if that is known
};

/// `choice` is a release, a path, or empty for the PyTorch of the Python beside this program, or
/// else of the one on the path, or else the default release.
Installation find_installation(const std::string& choice);

/// Whether that version, and whether the empty choice, is found without a download.
bool is_fetched(const std::string& version);
bool python_has_torch();

/// Where fetched releases and compiled adapters are kept.
Path cache_folder();

}  // namespace atenfuzz
