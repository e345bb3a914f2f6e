// An ordinary libFuzzer program for a family of operators. See docs/fuzzing.md.
#pragma once

#include <string_view>

namespace atenfuzz {

/// `family` is globs, separated by spaces, of the operators' base names; if it is empty, every
/// operator is meant. It returns only if the fuzzer cannot start.
int fuzz_family(std::string_view family, int argc, char** argv);

}  // namespace atenfuzz
