// Registers the operators: one line for each file that defines some.
#include "reference_impl/dispatch/operator.hpp"
#include "reference_impl/ops/backend.hpp"

#define ATENFUZZ_REGISTER(file)  \
  void define_##file(Registry&); \
  define_##file(registry)

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

Registry define_all() {
  Registry registry;
  ATENFUZZ_REGISTER(add);
  ATENFUZZ_REGISTER(binary);
  ATENFUZZ_REGISTER(cat);
  ATENFUZZ_REGISTER(clamp);
  ATENFUZZ_REGISTER(count);
  ATENFUZZ_REGISTER(division);
  ATENFUZZ_REGISTER(expand);
  ATENFUZZ_REGISTER(extrema);
  ATENFUZZ_REGISTER(fft);
  ATENFUZZ_REGISTER(gather);
  ATENFUZZ_REGISTER(matmul);
  ATENFUZZ_REGISTER(nonzero);
  ATENFUZZ_REGISTER(permute);
  ATENFUZZ_REGISTER(pow);
  ATENFUZZ_REGISTER(qr);
  ATENFUZZ_REGISTER(reshape);
  ATENFUZZ_REGISTER(scatter);
  ATENFUZZ_REGISTER(sort);
  ATENFUZZ_REGISTER(sum);
  ATENFUZZ_REGISTER(unary);
  #include "reference_impl/pending/A.operators"
#include "reference_impl/pending/B.operators"
#include "reference_impl/pending/C.operators"
#include "reference_impl/pending/D.operators"
#include "reference_impl/pending/E.operators"
  return registry;
}

const Registry& operators() {
  static const Registry registry = define_all();
  return registry;
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
