// Fuzzes convolution, pooling and sampling.
#include "fuzzers/fuzzer.hpp"

int main(int argc, char** argv) {
  return atenfuzz::fuzz_family(
      "*conv[123]d* *conv_* *convolution* *pool* *upsample* *grid* im2col col2im", argc, argv);
}
