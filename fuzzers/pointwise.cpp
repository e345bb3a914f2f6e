// Fuzzes arithmetic, comparisons, special functions and activations.
#include "fuzzers/fuzzer.hpp"

int main(int argc, char** argv) {
  return atenfuzz::fuzz_family(
      "abs acos* add addc* angle asin* atan* bitwise_* ceil celu clamp* complex conj* "
      "copysign cos cosh deg2rad digamma div elu* eq erf* exp exp2 expm1 float_power floor* "
      "fmax fmin fmod frac frexp gcd ge gelu* glu* gt hard* heaviside hypot i0 igamma* "
      "isclose isfinite is*inf isnan isreal lcm ldexp le leaky_relu* lerp lgamma log log10 "
      "log1p log2 log_sigmoid* logaddexp* logical_* logit* lt maximum minimum mish* mul "
      "mvlgamma nan_to_num ne neg nextafter polar polygamma positive pow *prelu* rad2deg "
      "reciprocal relu* remainder round rrelu* rsqrt rsub selu sgn sigmoid* sign* silu* sin "
      "sinc sinh softplus* softshrink* special_* sqrt square sub tan tanh* threshold* "
      "true_divide trunc where xlogy __*shift__",
      argc, argv);
}
