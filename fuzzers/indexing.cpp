// Fuzzes indexing, scatters, masks and embeddings.
#include "fuzzers/fuzzer.hpp"

int main(int argc, char** argv) {
  return atenfuzz::fuzz_family(
      "*index* *gather* *scatter* take* put *masked* *embedding embedding_* _embedding_* "
      "nonzero* argwhere one_hot repeat_interleave",
      argc, argv);
}
