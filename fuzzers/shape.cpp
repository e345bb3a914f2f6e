// Fuzzes views, joins, splits, padding and shuffles.
#include "fuzzers/fuzzer.hpp"

int main(int argc, char** argv) {
  return atenfuzz::fuzz_family(
      "*view* *reshape* *flatten *squeeze* expand* permute* transpose* t movedim narrow* "
      "select* slice* as_strided* diag* unfold* *cat *stack *split* *chunk* unbind* repeat "
      "tile roll rot90 flip* tri[lu] *pad* *shuffle atleast_* broadcast_* meshgrid",
      argc, argv);
}
