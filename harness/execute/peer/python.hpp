// The targets that live in Python: `python`, `refs`, `decomp` and `meta`.
#pragma once

#include "harness/execute/peer/peer.hpp"

namespace atenfuzz {

/// `options.target` says which.
std::unique_ptr<Peer> start_python(const TargetOptions& options);

/// Whether a `--load` file is one that only Python can load.
inline bool is_python_file(const Path& library) { return library.extension() == ".py"; }

}  // namespace atenfuzz
