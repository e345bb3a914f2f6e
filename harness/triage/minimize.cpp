#include "harness/triage/minimize.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>

#include "harness/case/program.hpp"
#include "harness/case/storage.hpp"
#include "harness/case/wire.hpp"
#include "harness/generate/draft.hpp"
#include "harness/oracle/tolerance.hpp"
#include "harness/triage/shorter_programs.hpp"
#include "harness/triage/trigger.hpp"

namespace atenfuzz {
namespace {

/// Each step moves a case one way along a finite order, but there may be very many.
constexpr std::size_t kMostAttempts = 3000;

/// The tensor with another size in one dimension. If it shrinks, it keeps the values from `start`
/// on.
Tensor resized(const Tensor& tensor, std::int64_t dim, std::int64_t size, std::int64_t start = 0) {
  Shape shape = tensor.shape;
  shape[dim] = size;
  // An empty tensor may have other sizes that are huge.
  if (reference::numel(shape) > kMaxElements) return tensor;
  Tensor result = with_shape(tensor, std::move(shape));
  if (size >= tensor.shape[dim] || result.data.empty()) return result;
  // A fault that needs a huge offset would be lost with the strides.
  if (has_huge_gaps(tensor)) result.strides = tensor.strides;
  const std::int64_t slice =
      reference::numel(Sizes(tensor.shape).subspan(dim + 1)) * item_size(tensor.dtype);
  for (std::int64_t outer = 0; outer * size * slice < std::ssize(result.data); ++outer) {
    std::copy_n(&tensor.data[((outer * tensor.shape[dim]) + start) * slice], size * slice,
                &result.data[outer * size * slice]);
  }
  return result;
}

Tensor without_dim(const Tensor& tensor, std::int64_t dim) {
  Tensor result = tensor.shape[dim] > 1 ? resized(tensor, dim, 1) : tensor;
  if (reference::numel(with_size(tensor.shape, dim, 1)) > kMaxElements) return tensor;
  result.shape.erase(result.shape.begin() + dim);
  if (result.strides) result.strides->erase(result.strides->begin() + dim);
  result.data.resize(result.numel() * item_size(result.dtype));
  return result;
}

/// Gives an ordinary value to each element whose magnitude is `unusual`.
void replace_elements(Tensor& tensor, bool (*unusual)(double size)) {
  for (std::int64_t i = 0; is_computed(tensor.dtype) && i < tensor.numel(); ++i) {
    if (unusual(magnitude(tensor.dtype, tensor.at(i))))
      tensor.set(i, number_of(tensor.dtype, 1.25 + static_cast<double>(i % 5)));
  }
}

/// Sizes to try in place of one, best first. One is the most ordinary, but has special cases.
Shape simpler_sizes(std::int64_t size) {
  if (size == 0) return {1, 2};
  Shape sizes = {1, 2, size / 2, size - 1};
  // A fault of a long row often begins just past a block.
  if (size > 64) {
    const auto block = static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(size - 1));
    sizes = {1, 2, 3, 17, 33, size / 2, block + 1, size - (size / 8), size - 1};
  }
  std::erase_if(sizes, [&](std::int64_t other) { return other < 1 || other >= size; });
  return sizes;
}

class Minimizer {
 public:
  Minimizer(Case test_case, const std::function<bool(const Case&)>& holds, const Observe& observe)
      : case_(std::move(test_case)), holds_(holds), observe_(observe) {}

  Case run() && {
    drop_calls();
    // For a crash each success costs a process, and most of these usually succeed together.
    attempt_on_all([](Tensor& t) {
      const bool is_index = category(t.dtype) == Category::Integer;
      t = is_index ? with_plain_layout(t)
                   : Tensor::zeros(t.dtype == DType::Bool ? t.dtype : DType::Float32, t.shape);
    });
    for (Case before; before.calls.empty() || encode(before) != encode(case_);) {
      before = case_;
      drop_calls();
      for_each_call([&] {
        restore_defaults();
        shorten_lists();
      });
      simplify_layouts();
      simplify_shapes_together();
      simplify_each_shape();
      simplify_dtypes();
      simplify_elements();
      for_each_call([&] { simplify_numbers(); });
    }
    return std::move(case_);
  }

  Case run_briefly() && {
    constexpr std::size_t kMostNewPrograms = 16;
    drop_calls();
    most_attempts_ = tried_.size() + kMostNewPrograms;
    attempt_on_all([](Tensor& t) { t.requires_grad = false; });
    attempt_on_each([](Tensor& t) { t = with_plain_layout(t); });
    attempt_sizes([](std::int64_t size) { return size == 0 ? 2 : size; });
    attempt_on_all([](Tensor& t) { t = t.shape.empty() ? with_shape(t, {1}) : t; });
    if (!attempt_sizes([](std::int64_t size) { return std::min<std::int64_t>(size, 2); }))
      attempt_on_all([](Tensor& t) { t = t.rank() > 1 && t.shape[0] > 1 ? resized(t, 0, 1) : t; });
    simplify_dtypes();
    for_each_call([&] { restore_defaults(); });
    // Other values need no new program.
    most_attempts_ = tried_.size() + (4 * kMostNewPrograms);
    simplify_elements();
    return std::move(case_);
  }

 private:
  bool attempt(const std::function<void(Case&)>& change) {
    auto candidate = tried_.size() < most_attempts_ ? changed(case_, change) : std::nullopt;
    if (!candidate || !tried_.insert(std::hash<std::string>()(encode(*candidate))).second ||
        !holds_(*candidate))
      return false;
    case_ = std::move(*candidate);
    return true;
  }

  template <class Change>
  bool attempt_on_all(const Change& change) {
    return attempt([&](Case& candidate) { for_each_tensor(candidate, change); });
  }

  template <class Change>
  bool attempt_on(std::size_t tensor, const Change& change) {
    return attempt([&](Case& candidate) { change(*tensors_in(candidate)[tensor]); });
  }

  /// All at once first, since for a crash each success costs a process.
  template <class Change>
  void attempt_on_each(const Change& change) {
    if (attempt_on_all(change)) return;
    for (std::size_t i = 0; i < tensor_count() && tried_.size() < most_attempts_; ++i) {
      attempt_on(i, change);
    }
  }

  Call& call(Case& of) const { return of.calls[position_]; }
  const Call& call() const { return case_.calls[position_]; }

  void for_each_call(const std::function<void()>& simplify) {
    for (position_ = 0; position_ < case_.calls.size(); ++position_) simplify();
  }

  void drop_calls() {
    const auto is_taken = [&](const Case& shorter) {
      return attempt([&](Case& candidate) { candidate = shorter; });
    };
    while (std::ranges::any_of(shorter_programs(case_, observe_), is_taken)) {
    }
  }

  std::size_t tensor_count() { return tensors_in(case_).size(); }
  const Tensor& tensor(std::size_t index) { return *tensors_in(case_)[index]; }

  void restore_defaults() {
    const auto restore = [&](Case& candidate, std::size_t i) {
      const Parameter& parameter = call(candidate).schema->parameters[i];
      if (parameter.default_value || parameter.type.optional) {
        call(candidate).args[i] = parameter.default_value.value_or(None{});
      }
    };
    attempt([&](Case& candidate) {
      for (std::size_t i = 0; i < call(candidate).args.size(); ++i) restore(candidate, i);
    });
    for (std::size_t i = 0; i < call().args.size(); ++i) {
      attempt([&](Case& candidate) { restore(candidate, i); });
    }
  }

  void shorten_lists() {
    for (std::size_t i = 0; i < call().args.size(); ++i) {
      const auto length = [&] {
        return call().args[i].is<List>() ? std::ssize(call().args[i].as<List>()) : 0;
      };
      if (call().schema->parameters[i].type.length > 1) continue;
      // A long list that cannot lose a large part is tied to some size, and shrinks with that.
      constexpr std::int64_t kMostParts = 32;
      for (std::int64_t run = length() / 2; run * kMostParts >= length() && run > 0; run /= 2) {
        for (std::int64_t at = length() - run; at >= 0 && length() > run;
             at = std::min(at, length()) - run) {
          // Lists of one length usually run side by side.
          const auto erase = [&, size = length()](Value& value) {
            auto* list = value.get_if<List>();
            if (list != nullptr && std::ssize(*list) == size) {
              list->erase(list->begin() + at, list->begin() + at + run);
            }
          };
          if (!attempt([&](Case& candidate) { erase(call(candidate).args[i]); })) {
            attempt([&](Case& candidate) { for_each_list_of_free_length(call(candidate), erase); });
          }
        }
      }
    }
  }

  template <class Visit>
  static void for_each_list_of_free_length(Call& call, const Visit& visit) {
    for (std::size_t i = 0; i < call.args.size(); ++i) {
      if (call.schema->parameters[i].type.length <= 1) visit(call.args[i]);
    }
  }

  void simplify_layouts() {
    attempt_on_each([](Tensor& t) { t = with_plain_layout(t); });
    attempt_on_each([](Tensor& t) { t = has_huge_gaps(t) ? with_small_gaps(t) : t; });
    attempt_on_each([](Tensor& t) { t.requires_grad = false; });
    attempt_on_each([](Tensor& t) { t.conj = t.neg = false; });
    attempt_on_each([](Tensor& t) { t.offset = 0; });
    attempt_on_each([](Tensor& t) { t.strides.reset(); });
    attempt_on_each([](Tensor& t) { t.origin = Origin::Torch; });
  }

  /// Changes the sizes of the tensors, or failing that the integers among the arguments too.
  bool attempt_sizes(const std::function<std::int64_t(std::int64_t)>& changed_size) {
    const auto in_tensor = [&](Tensor& t) {
      for (std::int64_t dim = 0; dim < t.rank(); ++dim) {
        const std::int64_t size = changed_size(t.shape[dim]);
        if (size != t.shape[dim]) t = resized(t, dim, size);
      }
    };
    const auto in_arguments = [&](bool lists_only) {
      return attempt([&](Case& candidate) {
        for_each_tensor(candidate, in_tensor);
        for (Call& any : candidate.calls) {
          for (std::size_t i = 0; i < any.args.size(); ++i) {
            const Parameter& parameter = any.schema->parameters[i];
            if (names_dims(parameter) || parameter.has_default(any.args[i]) ||
                (lists_only && !any.args[i].is<List>()))
              continue;
            for_each<std::int64_t>(any.args[i], [&](std::int64_t& n) { n = changed_size(n); });
          }
        }
      });
    };
    return attempt_on_all(in_tensor) || in_arguments(true) || in_arguments(false);
  }

  /// Sizes that tensors share must change together, or the call stops being valid.
  void simplify_shapes_together() {
    std::set<std::int64_t> sizes;
    for_each_tensor(case_, [&](const Tensor& t) { sizes.insert(t.shape.begin(), t.shape.end()); });
    for (const std::int64_t size : sizes) {
      for (const std::int64_t simpler : simpler_sizes(size)) {
        const auto alone = [&](std::int64_t old) { return old == size ? simpler : old; };
        // The gates of a recurrent cell, or a group's channels, are a multiple of another size.
        const auto with_multiples = [&](std::int64_t old) {
          return size > 1 && old > 0 && old % size == 0 ? old / size * simpler : old;
        };
        if (attempt_sizes(alone) || attempt_sizes(with_multiples)) break;
      }
    }
    attempt_on_each([](Tensor& t) { t = t.shape.empty() ? with_shape(t, {1}) : t; });
    for (std::size_t i = 0; i < tensor_count(); ++i) {
      for (std::int64_t dim = tensor(i).rank() - 1; dim >= 0 && tensor(i).rank() > 1; --dim) {
        attempt_on_all([&, rank = tensor(i).rank()](Tensor& t) {
          t = t.rank() == rank ? without_dim(t, dim) : t;
        });
      }
    }
  }

  void simplify_each_shape() {
    for (std::size_t i = 0; i < tensor_count() && tried_.size() < most_attempts_; ++i) {
      for (std::int64_t dim = tensor(i).rank() - 1; dim >= 0; --dim) {
        if (tensor(i).rank() > 1 && attempt_on(i, [&](Tensor& t) { t = without_dim(t, dim); })) {
          continue;
        }
        simplify_size(i, dim);
      }
    }
  }

  void simplify_size(std::size_t index, std::int64_t dim) {
    const Shape before = tensor(index).shape;
    for (const std::int64_t size : simpler_sizes(before[dim])) {
      for (const std::int64_t start : {std::int64_t{0}, before[dim] - size}) {
        const auto resize = [&](Tensor& t) {
          t = t.shape == before ? resized(t, dim, size, start) : t;
        };
        if (attempt_on_all(resize) || attempt_on(index, resize)) return;
      }
    }
  }

  void simplify_dtypes() {
    const auto is_usual = [](DType dtype) { return dtype == DType::Float32; };
    for (std::size_t i = 0; i < tensor_count() && tried_.size() < most_attempts_; ++i) {
      const DType dtype = tensor(i).dtype;
      if (is_usual(dtype)) continue;
      const DType widest = is_integral(dtype)  ? DType::Int64
                           : is_complex(dtype) ? DType::Complex64
                                               : DType::Float64;
      for (const DType simpler : {DType::Float32, widest}) {
        // An index that works as a float says nothing, and reads badly.
        if (simpler == DType::Float32 && is_integral(dtype) && !is_integral(tensor(0).dtype)) {
          continue;
        }
        const auto convert = [&](Tensor& t) { t = t.dtype == dtype ? with_dtype(t, simpler) : t; };
        if (attempt_on_all(convert) || attempt_on(i, convert)) break;
      }
    }
  }

  void simplify_elements() {
    constexpr std::int64_t kMostElements = 16;
    attempt_on_each([](Tensor& t) { std::ranges::fill(t.data, std::byte{}); });
    attempt_on_each([](Tensor& t) {
      for (std::int64_t i = 0, count = t.is_zeros() ? 0 : t.numel(); i < count; ++i) {
        t.set(i, number_of(t.dtype, 1));
      }
    });
    attempt_on_each(
        [](Tensor& t) { replace_elements(t, [](double size) { return !std::isfinite(size); }); });
    attempt_on_each([](Tensor& t) {
      replace_elements(t, [](double size) { return std::isfinite(size) && is_extreme(size); });
    });
    for (std::size_t i = 0; i < tensor_count(); ++i) {
      for (std::int64_t at = 0; at < tensor(i).numel() && tensor(i).numel() <= kMostElements;
           ++at) {
        const double value = real_part(tensor(i).dtype, tensor(i).at(at));
        if (value != 0 && value != 1) {
          attempt_on(i, [&](Tensor& t) { t.set(at, number_of(t.dtype, 1)); });
        }
      }
    }
  }

  void simplify_numbers() {
    for (std::size_t i = 0; i < call().args.size(); ++i) {
      const bool is_list = call().args[i].is<List>();
      const auto item = [&](Case& c, std::size_t at) -> Value& {
        return is_list ? call(c).args[i].as<List>()[at] : call(c).args[i];
      };
      const Parameter& parameter = call().schema->parameters[i];
      for (std::size_t at = 0; at < (is_list ? call().args[i].as<List>().size() : 1); ++at) {
        if (parameter.default_value && *parameter.default_value == call().args[i]) break;
        for (const Value& simpler : simpler_numbers(item(case_, at), names_dims(parameter))) {
          if (attempt([&](Case& candidate) { item(candidate, at) = simpler; })) break;
        }
      }
    }
  }

  static List simpler_numbers(const Value& value, bool is_dim) {
    List simpler;
    if (value.is<std::int64_t>()) {
      simpler = {std::int64_t{is_dim ? 0 : 1}, std::int64_t{is_dim ? 1 : 0}, std::int64_t{2},
                 std::int64_t{-1}};
    }
    if (value.is<double>()) simpler = {1.0, 0.0, 2.0, -1.0};
    if (value.is<Complex>()) simpler = {1.0, Complex{0, 1}};
    if (value.is<bool>()) simpler = {false};
    simpler.erase(std::ranges::find(simpler, value), simpler.end());
    return simpler;
  }

  Case case_;
  const std::function<bool(const Case&)>& holds_;
  const Observe& observe_;
  std::size_t position_ = 0;  // of the call whose arguments are being simplified
  std::set<std::size_t> tried_;
  std::size_t most_attempts_ = kMostAttempts;
};

}  // namespace

Case minimize(Case test_case, const std::function<bool(const Case&)>& still_holds,
              const Observe& observe, Minimization how) {
  Minimizer minimizer(std::move(test_case), still_holds, observe);
  return how == Minimization::Brief ? std::move(minimizer).run_briefly()
                                    : std::move(minimizer).run();
}

}  // namespace atenfuzz
