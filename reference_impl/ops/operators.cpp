// Registers the operators: one line for each file that defines some.
#include "reference_impl/dispatch/operator.hpp"
#include "reference_impl/ops/backend.hpp"

#define ATENFUZZ_REGISTER(file)  \
  void define_##file(Registry&); \
  define_##file(registry)

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

Registry define_all() {
  Registry registry;
  ATENFUZZ_REGISTER(activation_kernels);
  ATENFUZZ_REGISTER(add);
  ATENFUZZ_REGISTER(arrangements);
  ATENFUZZ_REGISTER(attention);
  ATENFUZZ_REGISTER(average_pool);
  ATENFUZZ_REGISTER(batch_norm);
  ATENFUZZ_REGISTER(batch_norm_gradient);
  ATENFUZZ_REGISTER(bessel);
  ATENFUZZ_REGISTER(binary);
  ATENFUZZ_REGISTER(binary_cross_entropy);
  ATENFUZZ_REGISTER(binary_loss_gradient);
  ATENFUZZ_REGISTER(cat);
  ATENFUZZ_REGISTER(cell);
  ATENFUZZ_REGISTER(cholesky);
  ATENFUZZ_REGISTER(clamp);
  ATENFUZZ_REGISTER(class_loss);
  ATENFUZZ_REGISTER(class_loss_gradient);
  ATENFUZZ_REGISTER(complex);
  ATENFUZZ_REGISTER(condition);
  ATENFUZZ_REGISTER(continuous);
  ATENFUZZ_REGISTER(convolution);
  ATENFUZZ_REGISTER(copy);
  ATENFUZZ_REGISTER(count);
  ATENFUZZ_REGISTER(covariance);
  ATENFUZZ_REGISTER(cross);
  ATENFUZZ_REGISTER(ctc_loss);
  ATENFUZZ_REGISTER(cummax);
  ATENFUZZ_REGISTER(determinant);
  ATENFUZZ_REGISTER(diagonal);
  ATENFUZZ_REGISTER(diff);
  ATENFUZZ_REGISTER(discrete);
  ATENFUZZ_REGISTER(distance);
  ATENFUZZ_REGISTER(division);
  ATENFUZZ_REGISTER(dropout);
  ATENFUZZ_REGISTER(eigen);
  ATENFUZZ_REGISTER(einsum);
  ATENFUZZ_REGISTER(elementwise_loss);
  ATENFUZZ_REGISTER(embedding);
  ATENFUZZ_REGISTER(embedding_bag);
  ATENFUZZ_REGISTER(equal);
  ATENFUZZ_REGISTER(expand);
  ATENFUZZ_REGISTER(extrema);
  ATENFUZZ_REGISTER(eye);
  ATENFUZZ_REGISTER(fake_quantize);
  ATENFUZZ_REGISTER(fft);
  ATENFUZZ_REGISTER(floats);
  ATENFUZZ_REGISTER(full);
  ATENFUZZ_REGISTER(gamma);
  ATENFUZZ_REGISTER(gamma_family);
  ATENFUZZ_REGISTER(gather);
  ATENFUZZ_REGISTER(glu);
  ATENFUZZ_REGISTER(gradient);
  ATENFUZZ_REGISTER(grid_sample);
  ATENFUZZ_REGISTER(group_norm);
  ATENFUZZ_REGISTER(histogram);
  ATENFUZZ_REGISTER(histogramdd);
  ATENFUZZ_REGISTER(index_slices);
  ATENFUZZ_REGISTER(int8_product);
  ATENFUZZ_REGISTER(layer_norm);
  ATENFUZZ_REGISTER(ldl);
  ATENFUZZ_REGISTER(least_squares);
  ATENFUZZ_REGISTER(linspace);
  ATENFUZZ_REGISTER(logarithm);
  ATENFUZZ_REGISTER(logsumexp);
  ATENFUZZ_REGISTER(loss_gradient);
  ATENFUZZ_REGISTER(lu);
  ATENFUZZ_REGISTER(lu_unpack);
  ATENFUZZ_REGISTER(masked);
  ATENFUZZ_REGISTER(matmul);
  ATENFUZZ_REGISTER(matrix_functions);
  ATENFUZZ_REGISTER(matrix_norm);
  ATENFUZZ_REGISTER(max_pool);
  ATENFUZZ_REGISTER(metadata);
  ATENFUZZ_REGISTER(multilabel_loss);
  ATENFUZZ_REGISTER(nonzero);
  ATENFUZZ_REGISTER(normal);
  ATENFUZZ_REGISTER(optimizer);
  ATENFUZZ_REGISTER(order_statistics);
  ATENFUZZ_REGISTER(pad);
  ATENFUZZ_REGISTER(patches);
  ATENFUZZ_REGISTER(periodic);
  ATENFUZZ_REGISTER(permute);
  ATENFUZZ_REGISTER(piecewise);
  ATENFUZZ_REGISTER(polynomial);
  ATENFUZZ_REGISTER(pow);
  ATENFUZZ_REGISTER(power_sum);
  ATENFUZZ_REGISTER(qr);
  ATENFUZZ_REGISTER(quantile);
  ATENFUZZ_REGISTER(queries);
  ATENFUZZ_REGISTER(range);
  ATENFUZZ_REGISTER(rank);
  ATENFUZZ_REGISTER(ranking_loss);
  ATENFUZZ_REGISTER(rearranged);
  ATENFUZZ_REGISTER(recurrent);
  ATENFUZZ_REGISTER(reflections);
  ATENFUZZ_REGISTER(reinterpret);
  ATENFUZZ_REGISTER(repeat_interleave);
  ATENFUZZ_REGISTER(resample);
  ATENFUZZ_REGISTER(reshape);
  ATENFUZZ_REGISTER(scatter);
  ATENFUZZ_REGISTER(search);
  ATENFUZZ_REGISTER(segments);
  ATENFUZZ_REGISTER(semidefinite);
  ATENFUZZ_REGISTER(short_time);
  ATENFUZZ_REGISTER(shuffle);
  ATENFUZZ_REGISTER(slice);
  ATENFUZZ_REGISTER(slow_convolution);
  ATENFUZZ_REGISTER(smooth);
  ATENFUZZ_REGISTER(softmax);
  ATENFUZZ_REGISTER(solve);
  ATENFUZZ_REGISTER(sort);
  ATENFUZZ_REGISTER(split);
  ATENFUZZ_REGISTER(subscript);
  ATENFUZZ_REGISTER(sum);
  ATENFUZZ_REGISTER(svd);
  ATENFUZZ_REGISTER(tensordot);
  ATENFUZZ_REGISTER(trapezoid);
  ATENFUZZ_REGISTER(unary);
  ATENFUZZ_REGISTER(unique);
  ATENFUZZ_REGISTER(unpool);
  ATENFUZZ_REGISTER(upsample);
  ATENFUZZ_REGISTER(variance);
  ATENFUZZ_REGISTER(vector_norm);
  ATENFUZZ_REGISTER(weight_norm);
  ATENFUZZ_REGISTER(window);
  return registry;
}

const Registry& operators() {
  static const Registry registry = define_all();
  return registry;
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
