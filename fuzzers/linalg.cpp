// Fuzzes linear algebra.
#include "fuzzers/fuzzer.hpp"

int main(int argc, char** argv) {
  return atenfuzz::fuzz_family(
      "linalg_* _linalg_* *cholesky* lu_* _lu_* *det inverse pinverse qr geqrf or[gm]qr svd "
      "triangular_solve matrix_*",
      argc, argv);
}
