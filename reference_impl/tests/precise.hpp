// Real numbers of 320 bits, against which the reference's own arithmetic is measured.
#pragma once

#include <mpfr.h>

namespace atenfuzz::reference::testing {

class Precise {
 public:
  Precise(double value = 0) {  // NOLINT(google-explicit-constructor): formulas mix in doubles
    mpfr_init2(number_, kBits);
    mpfr_set_d(number_, value, MPFR_RNDN);
  }
  Precise(const Precise& other) : Precise() { *this = other; }
  Precise& operator=(const Precise& other) {
    if (this != &other) mpfr_set(number_, other.number_, MPFR_RNDN);
    return *this;
  }
  ~Precise() { mpfr_clear(number_); }

  /// One of MPFR's functions or constants, as in `Precise::of(mpfr_atan2, y, x)`.
  template <class Function, class... Arguments>
  static Precise of(Function function, const Arguments&... arguments) {
    Precise result;
    function(result.number_, Precise(arguments).number_..., MPFR_RNDN);
    return result;
  }

  [[nodiscard]] double rounded() const { return mpfr_get_d(number_, MPFR_RNDN); }

  friend Precise operator-(const Precise& a) { return 0 - a; }
  friend Precise operator+(const Precise& a, const Precise& b) { return of(mpfr_add, a, b); }
  friend Precise operator-(const Precise& a, const Precise& b) { return of(mpfr_sub, a, b); }
  friend Precise operator*(const Precise& a, const Precise& b) { return of(mpfr_mul, a, b); }
  friend Precise operator/(const Precise& a, const Precise& b) { return of(mpfr_div, a, b); }
  friend bool operator<(const Precise& a, const Precise& b) {
    return mpfr_less_p(a.number_, b.number_) != 0;
  }

 private:
  static constexpr mpfr_prec_t kBits = 320;

  mpfr_t number_;
};

}  // namespace atenfuzz::reference::testing
