// stft and istft.
#include <catch2/catch_test_macros.hpp>

#include "reference_impl/tests/support.hpp"

namespace atenfuzz::reference::testing {

namespace {

Answer stft(const Tensor& signal, const std::string& pad_mode, const Value& window = {}) {
  return call("stft", {{"self", signal},
                       {"n_fft", integer(2)},
                       {"hop_length", integer(2)},
                       {"window", window},
                       {"center", !pad_mode.empty()},
                       {"pad_mode", pad_mode},
                       {"return_complex", false}});
}

Answer istft(const Tensor& spectra, const Value& window, const Value& length = {}) {
  return call("istft", {{"self", spectra},
                        {"n_fft", integer(2)},
                        {"hop_length", integer(1)},
                        {"window", window},
                        {"length", length}});
}

}  // namespace

TEST_CASE("stft transforms each windowed frame") {
  const Tensor signal = floats({4}, {1, 2, 3, 5});
  CHECK(text(stft(signal, "")) == "float32[2,2,2] 3 0 8 0 -1 0 -2 0");
  CHECK(text(stft(signal, "", floats({2}, {0, 2}))) == "float32[2,2,2] 4 0 10 0 -4 0 -10 0");
  CHECK(text(stft(floats({0, 4}), "")) == "float32[0,2,2,2]");
  CHECK(rule(stft(floats({1}), "")) == "the signal is shorter than a frame");
  CHECK(rule(stft(signal, "", floats({3}))) == "window is not of win_length");
}

TEST_CASE("a centred stft pads the signal as its mode says") {
  const auto sums = [](const std::string& mode) {
    const Values all = values(only(stft(floats({4}, {1, 2, 3, 5}), mode)));
    return Values{all[0], all[2], all[4]};
  };
  CHECK(sums("constant") == Values{1, 5, 5});
  CHECK(sums("reflect") == Values{3, 5, 8});
  CHECK(sums("replicate") == Values{2, 5, 10});
  CHECK(sums("circular") == Values{6, 5, 6});
  CHECK(rule(stft(floats({1}), "reflect")) == "the signal is too short to pad");
}

TEST_CASE("a NaN in a signal spoils only the frames that hold it") {
  const ExpectedTensor spectra = only(stft(floats({4}, {kNan, 2, 3, 5}), ""));
  CHECK(spectra.elements[0].kind == Expectation::Kind::Unspecified);
  CHECK(allows(spectra.elements[2], {8, 0}));
  CHECK(!allows(spectra.elements[2], {8.001, 0}));
}

TEST_CASE("istft recovers the signal, and pads it with zeros to a length") {
  // Of 1, 2, 4 under the window 1, 2.
  const Tensor spectra = tensor(DType::Complex64, {2, 2}, {5, 0, 10, 0, -3, 0, -6, 0});
  CHECK(text(istft(spectra, floats({2}, {1, 2}))) == "float32[3] 1 2 4");
  CHECK(text(istft(spectra, floats({2}, {1, 2}), integer(4))) == "float32[4] 1 2 4 0");
  CHECK(rule(istft(spectra, floats({2}, {0, 1}))) == "the windows leave gaps");
  CHECK(rule(istft(floats({2, 2}), {})) == "self is not complex");
}

}  // namespace atenfuzz::reference::testing
