// The short-time Fourier transform and its inverse. Where the documentation is silent, the rules
// are those of their checks, in ATen's SpectralOps.cpp.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <optional>
#include <string>
#include <utility>

#include "reference_impl/core/arithmetic.hpp"
#include "reference_impl/core/promotion.hpp"
#include "reference_impl/core/strided.hpp"
#include "reference_impl/ops/define.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

using OptionalSize = std::optional<std::int64_t>;

ATENFUZZ_HOST_DEVICE Complex as_complex(const Element& element) {
  return unrounded(element, DType::Complex128).complex();
}

/// How a signal is cut into frames of `points` samples, each weighted by a centred window.
struct Framing {
  std::int64_t points;
  std::int64_t hop;
  std::int64_t width;  // of the window
  std::optional<View> window;

  ATENFUZZ_HOST_DEVICE std::int64_t margin() const { return (points - width) / 2; }

  ATENFUZZ_HOST_DEVICE Complex weight(std::int64_t k) const {
    if (k < margin() || k >= margin() + width) return {};
    return window ? as_complex(window->flat(k - margin())) : Complex{1, 0};
  }

  ATENFUZZ_HOST_DEVICE Complex twiddle(std::int64_t k, std::int64_t frequency) const {
    const double turns = static_cast<double>(k * frequency % points) / static_cast<double>(points);
    return unit_circle(2 * std::numbers::pi * (turns - std::rint(turns)));
  }

  /// The bound of a transform of terms whose moduli add up to `magnitude`, as in transform.cpp.
  ATENFUZZ_HOST_DEVICE double error(double magnitude, DType dtype) const {
    const auto count = static_cast<double>(points);
    if (4 * count * magnitude > float_format(dtype).largest) return HUGE_VAL;
    return (count + 20) * epsilon(dtype) * (magnitude + (count * smallest_normal(dtype)));
  }
};

/// Its window is in host memory.
Framing plan_framing(std::int64_t n_fft, OptionalSize hop_length, OptionalSize win_length,
                     const std::optional<Tensor>& window) {
  Framing framing{n_fft, hop_length.value_or(n_fft / 4), win_length.value_or(n_fft), {}};
  require(framing.hop > 0, "hop_length is not positive");
  require(0 < framing.width && framing.width <= n_fft, "win_length is not from 1 to n_fft");
  require(!window || window->shape == Shape{framing.width}, "window is not of win_length");
  if (n_fft > kMaxElements) decline("the call is too much work");
  if (window) framing.window = Operand(*window).host_view();
  return framing;
}

/// A signal that goes on past its ends, as torch.nn.functional.pad makes it.
struct PaddedSignal {
  enum class Mode : std::uint8_t { Constant, Reflect, Replicate, Circular };

  View rows;
  Mode mode;

  ATENFUZZ_HOST_DEVICE Complex operator()(std::int64_t row, std::int64_t t) const {
    const std::int64_t last = rows.sizes[1] - 1;
    if (t < 0 || t > last) {
      switch (mode) {
        case Mode::Constant: return {};
        case Mode::Reflect: t = t < 0 ? -t : (2 * last) - t; break;
        case Mode::Replicate: t = t < 0 ? 0 : last; break;
        case Mode::Circular: t += t < 0 ? last + 1 : -last - 1; break;
      }
    }
    return as_complex(rows[{row, t}]);
  }
};

PaddedSignal::Mode centring_mode(const std::string& name, std::int64_t pad, std::int64_t length) {
  using enum PaddedSignal::Mode;
  if (name == "constant") return Constant;
  require(name == "reflect" || name == "replicate" || name == "circular", "pad_mode is unknown");
  const std::int64_t least = name == "reflect" ? pad + 1 : name == "circular" ? pad : 1;
  require(length >= least, "the signal is too short to pad");
  return name == "reflect" ? Reflect : name == "circular" ? Circular : Replicate;
}

struct ShortTimeSum {
  PaddedSignal signal;
  Framing framing;
  std::int64_t pad;
  double scale;
  DType dtype;  // complex
  bool splits_parts;

  /// At a row, a frequency, a frame and, if they are split, a part.
  ATENFUZZ_HOST_DEVICE Element operator()(const Index& at) const {
    Complex sum;
    double magnitude = 0;
    for (std::int64_t k = 0; k < framing.points; ++k) {
      const Complex sample = signal(at[0], (at[2] * framing.hop) + k - pad);
      if (!is_finite(sample) || !is_finite(framing.weight(k))) {
        return unspecified(dtype, Exemption::ComplexNonFinite);
      }
      const Complex term = framing.weight(k) * sample;
      sum = sum + (term * conjugate(framing.twiddle(k, at[1])));
      magnitude += modulus(term);
    }
    const double error = framing.error(magnitude, dtype);
    if (!std::isfinite(error)) return unspecified(dtype, Exemption::IntermediateOverflow);
    if (splits_parts) sum = {at[3] == 0 ? sum.real : sum.imag, 0};
    return rounded(dtype, scale * sum, scale * error, 2);
  }
};

ExpectedTensor stft(Call& call, const Tensor& self, std::int64_t n_fft, OptionalSize hop_length,
                    OptionalSize win_length, const std::optional<Tensor>& window, bool center,
                    const std::optional<std::string>& pad_mode, bool normalized,
                    std::optional<bool> onesided, std::optional<bool> return_complex,
                    std::optional<bool> align_to_window) {
  require(!is_integral(self.dtype), "self is not floating or complex");
  require(self.rank() == 1 || self.rank() == 2, "self is not a signal or a batch of them");
  const DType product = window ? promote_types(self.dtype, window->dtype) : self.dtype;
  if (item_size(real_dtype(product)) < 4) decline("the reference has no half-precision transforms");
  require(return_complex || is_complex(product) || call.release() < Release{2, 0},
          "return_complex is not given for a real signal");
  require(!is_complex(product) || !onesided.value_or(false), "a complex signal has two sides");
  require(!center || !align_to_window, "center and align_to_window are both given");
  Framing framing = plan_framing(n_fft, hop_length, win_length, window);
  if (window) framing.window = call.view(*window);

  const std::int64_t length = self.shape.back();
  const PaddedSignal signal{call.view(strided::with_rank(self, 2)),
                            center ? centring_mode(pad_mode.value_or("reflect"), n_fft / 2, length)
                                   : PaddedSignal::Mode::Constant};
  const std::int64_t padded = center ? length + (n_fft / 2 * 2) : length;
  require(n_fft <= padded, "the signal is shorter than a frame");
  // Aligned, it is the window and not the frame that begins at each hop. No document says more.
  const bool is_aligned = align_to_window.value_or(false);
  if (is_aligned) call.may_reject(Exemption::UndocumentedCall);
  const ShortTimeSum sum{.signal = signal,
                         .framing = framing,
                         .pad = is_aligned ? framing.margin() : (padded - length) / 2,
                         .scale = normalized ? 1 / sqrt(static_cast<double>(n_fft)) : 1,
                         .dtype = complex_dtype(product),
                         .splits_parts = !return_complex.value_or(is_complex(product))};

  Shape shape{signal.rows.sizes[0],
              onesided.value_or(!is_complex(product)) ? (n_fft / 2) + 1 : n_fft,
              1 + ((padded - (is_aligned ? framing.width : n_fft)) / framing.hop)};
  if (sum.splits_parts) shape.push_back(2);
  ExpectedTensor output =
      call.compute(allocate(sum.splits_parts ? real_dtype(product) : sum.dtype, shape, n_fft), sum);
  if (self.rank() == 1) output.shape.erase(output.shape.begin());
  return output;
}

/// The inverse transforms of the frames, weighted by the window and added where they overlap.
struct OverlapAdd {
  View spectra;  // by row, frequency and frame
  Framing framing;
  std::int64_t start;
  double scale;
  DType dtype;
  DType precision;  // the lower of the spectra's and the window's

  struct Inexact {
    Complex value;
    double error = 0;
  };

  [[nodiscard]] ATENFUZZ_HOST_DEVICE std::int64_t first_frame(std::int64_t t) const {
    return t < framing.points ? 0 : ((t - framing.points) / framing.hop) + 1;
  }
  [[nodiscard]] ATENFUZZ_HOST_DEVICE std::int64_t last_frame(std::int64_t t) const {
    return std::min(t / framing.hop, spectra.sizes[2] - 1);
  }

  /// The sum of the squared moduli of the windows that cover a sample.
  [[nodiscard]] double envelope(std::int64_t t) const {
    double sum = 0;
    for (std::int64_t frame = first_frame(t); frame <= last_frame(t); ++frame) {
      sum += std::pow(modulus(framing.weight(t - (frame * framing.hop))), 2);
    }
    return sum;
  }

  /// A real frame is made from the first side. If a second is given that does not mirror it, that
  /// may count or not.
  ATENFUZZ_HOST_DEVICE Inexact sample(std::int64_t row, std::int64_t frame, std::int64_t k) const {
    Inexact sum;
    double magnitude = 0;
    for (std::int64_t frequency = 0; frequency < framing.points; ++frequency) {
      const bool is_mirrored = !is_complex(dtype) && 2 * frequency > framing.points;
      const Complex term =
          is_mirrored ? conjugate(spectra[{row, framing.points - frequency, frame}].complex())
                      : spectra[{row, frequency, frame}].complex();
      if (is_mirrored && frequency < spectra.sizes[1]) {
        sum.error += modulus(term - spectra[{row, frequency, frame}].complex());
      }
      sum.value = sum.value + (term * framing.twiddle(k, frequency));
      magnitude += modulus(term);
    }
    if (!is_complex(dtype)) sum.value.imag = 0;
    return {scale * sum.value, scale * (sum.error + framing.error(magnitude, precision))};
  }

  /// A complex window is conjugated in the least squares estimate. Without that it is still an
  /// inverse, and both are allowed.
  ATENFUZZ_HOST_DEVICE Element estimate(std::int64_t row, std::int64_t t, bool conjugates) const {
    Complex sum;
    Complex squares;
    double error = 0;
    double energy = 0;
    double magnitude = 0;
    for (std::int64_t frame = first_frame(t); frame <= last_frame(t); ++frame) {
      const std::int64_t k = t - (frame * framing.hop);
      const Complex weight = framing.weight(k);
      const Complex factor = conjugates ? conjugate(weight) : weight;
      const Inexact term = sample(row, frame, k);
      if (!is_finite(term.value) || !is_finite(weight)) {
        return unspecified(dtype, Exemption::ComplexNonFinite);
      }
      sum = sum + (factor * term.value);
      squares = squares + (factor * weight);
      error += modulus(weight) * term.error;
      energy += modulus(weight) * modulus(weight);
      magnitude += modulus(weight) * modulus(term.value);
    }
    if (!(error + energy + magnitude < float_format(precision).largest)) {
      return unspecified(dtype, Exemption::IntermediateOverflow);
    }
    const double rounding =
        static_cast<double>(last_frame(t) - first_frame(t) + 4) * epsilon(precision);
    const double tiny = smallest_normal(precision);
    return rounded(dtype, sum, error + (rounding * (magnitude + tiny)), 1) /
           rounded(dtype, squares, rounding * (energy + tiny), 1);
  }

  /// Past the last frame there are zeros.
  ATENFUZZ_HOST_DEVICE Element operator()(const Index& at) const {
    const std::int64_t t = start + at[1];
    if (first_frame(t) > last_frame(t)) return whole(dtype, 0);
    const Element least_squares = estimate(at[0], t, true);
    if (!framing.window || !is_complex(framing.window->dtype)) return least_squares;
    return either(least_squares, estimate(at[0], t, false));
  }
};

ExpectedTensor istft(Call& call, const Tensor& self, std::int64_t n_fft, OptionalSize hop_length,
                     OptionalSize win_length, const std::optional<Tensor>& window, bool center,
                     bool normalized, std::optional<bool> onesided, OptionalSize length,
                     bool return_complex) {
  // How far the envelope must be from zero is not documented. ATen asks for 1e-11.
  constexpr double kSafeEnvelope = 1e-7;
  if (!is_complex(self.dtype) && call.release() < Release{2, 0}) {
    leave_unspecified(Exemption::Deprecated);  // the parts, as a last dimension
  }
  require(is_complex(self.dtype), "self is not complex");
  require(self.rank() == 2 || self.rank() == 3, "self is not a spectrogram or a batch of them");
  if (self.numel() == 0) call.may_reject(Exemption::DeliberateCheck);
  const Framing framing = plan_framing(n_fft, hop_length, win_length, window);
  require(framing.hop <= framing.width, "the windows leave gaps");
  const Tensor spectra = strided::with_rank(self, 3);
  const bool is_onesided = onesided.value_or(spectra.shape[1] != n_fft);
  require(spectra.shape[1] == (is_onesided ? (n_fft / 2) + 1 : n_fft),
          "the frequencies do not suit n_fft");
  require(!return_complex || !is_onesided, "a complex signal has two sides");
  const DType own = return_complex ? self.dtype : real_dtype(self.dtype);
  const DType weights = window ? window->dtype : own;
  require(return_complex || !is_complex(weights), "a real signal has a complex window");
  if (is_integral(weights)) leave_unspecified(Exemption::UndefinedForDType);

  const std::int64_t covered = n_fft + (framing.hop * (spectra.shape[2] - 1));
  const std::int64_t start = center ? n_fft / 2 : 0;
  const std::int64_t count = length.value_or(covered - (2 * start));
  if (count < 0) leave_unspecified(Exemption::UndocumentedCall);
  if (count == 0) call.may_reject(Exemption::UndocumentedCall);
  OverlapAdd sum{.spectra = call.view(spectra),
                 .framing = framing,
                 .start = start,
                 .scale = std::pow(static_cast<double>(n_fft), normalized ? -0.5 : -1),
                 .dtype = promote_types(own, weights),
                 .precision = epsilon(weights) > epsilon(own) ? weights : own};
  const std::int64_t reads = n_fft * ((n_fft / framing.hop) + 1);
  ExpectedTensor output = allocate(sum.dtype, {spectra.shape[0], count}, reads);
  for (std::int64_t t = start; self.numel() > 0 && t < std::min(start + count, covered); ++t) {
    require(sum.envelope(t) != 0, "the windows leave gaps");
    if (!(sum.envelope(t) > kSafeEnvelope)) call.may_reject(Exemption::DeliberateCheck);
  }
  if (window) sum.framing.window = call.view(*window);
  output = call.compute(std::move(output), sum);
  if (self.rank() == 2) output.shape.erase(output.shape.begin());
  return output;
}

}  // namespace

void define_short_time(Registry& registry) {
  define(registry, "stft",
         "self n_fft hop_length win_length window center pad_mode normalized onesided "
         "return_complex align_to_window",
         stft);
  define(registry, "istft",
         "self n_fft hop_length win_length window center normalized onesided length return_complex",
         istft);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
