// The executor that runs cases in Python.
#pragma once

#include "harness/execute/peer/peer.hpp"

namespace atenfuzz {

/// `transform` is a module of harness/python/atenfuzz/transforms/.
std::unique_ptr<Peer> start_python(const TargetOptions& options, std::string_view transform);

/// Whether a `--load` file is one that only Python can load.
/// Whether what `--load` names is a module to import, such as `torchvision`, and no file.
bool is_module(const Path& library);
inline bool is_python_code(const Path& library) {
  return library.extension() == ".py" || is_module(library);
}
/// As reports name it: a file by its absolute path.
std::string library_name(const Path& library);

/// Writes the `atenfuzz` package, which the program carries, below the folder.
void write_python_package(const Path& folder);

}  // namespace atenfuzz
