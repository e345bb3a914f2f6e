// Fuzzes sorting, selecting and searching.
#include "fuzzers/fuzzer.hpp"

int main(int argc, char** argv) {
  return atenfuzz::fuzz_family(
      "*sort* *topk kthvalue *median mode *quantile *unique* bucketize isin", argc, argv);
}
