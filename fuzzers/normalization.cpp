// Fuzzes normalisation, softmax, losses and attention.
#include "fuzzers/fuzzer.hpp"

int main(int argc, char** argv) {
  return atenfuzz::fuzz_family(
      "*batch_norm* *layer_norm* *group_norm* instance_norm *rms_norm* *weight_norm* "
      "*softmax* *loss* *cross_entropy* kl_div *attention*",
      argc, argv);
}
