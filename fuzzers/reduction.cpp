// Fuzzes reductions, norms and scans.
#include "fuzzers/fuzzer.hpp"

int main(int argc, char** argv) {
  return atenfuzz::fuzz_family(
      "all any amax amin *aminmax argmax argmin bincount corrcoef count_nonzero cov *cum* "
      "diff dist gradient hist* logsumexp max *mean min norm frobenius_norm "
      "linalg_vector_norm prod renorm std *sum sum_to_size trace trap* var",
      argc, argv);
}
