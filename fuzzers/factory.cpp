// Fuzzes factories, casts and random numbers.
#include "fuzzers/fuzzer.hpp"

int main(int argc, char** argv) {
  return atenfuzz::fuzz_family(
      "*zeros* *ones* *full* *empty* eye *range *space *_window scalar_tensor "
      "tri[lu]_indices to _to_copy copy clone fill resize* rand* bernoulli* uniform normal* "
      "exponential cauchy geometric log_normal poisson multinomial *dropout*",
      argc, argv);
}
