// Fuzzes products and distances.
#include "fuzzers/fuzzer.hpp"

int main(int argc, char** argv) {
  return atenfuzz::fuzz_family(
      "*mm *mv *matmul *dot addr outer inner kron einsum linear *bilinear _trilinear *cross "
      "*cdist* *pdist* pairwise_distance cosine_similarity",
      argc, argv);
}
