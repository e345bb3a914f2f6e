// lstm, gru, rnn_tanh and rnn_relu: stacks of cells, run along padded or packed sequences.
#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "reference_impl/ops/recurrent/cell.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// Where the rows of a matrix are, in any stages.
using RowTable = std::vector<const Element*>;

Staged join_rows(Call& call, Workspace& work, const RowTable& rows, std::int64_t width) {
  const Element* const* table = call.device().input(std::span<const Element* const>(rows));
  return work.map(
      std::ssize(rows) * width,
      ATENFUZZ_KERNEL(std::int64_t i) { return table[i / width][i % width]; });
}

/// Which rows of the input, seen as a matrix of features, belong to each step in time. A step
/// has one for each of the first sequences of the batch.
struct Timeline {
  std::vector<Integers> steps;
  std::int64_t batch = 0;
  std::int64_t rows = 0;
};

constexpr std::int64_t kMaxSteps = 4096;

Timeline padded_timeline(const Tensor& input, bool batch_first) {
  presume(input.rank() == 3);
  const std::int64_t length = input.shape[batch_first ? 1 : 0];
  const std::int64_t batch = input.shape[batch_first ? 0 : 1];
  if (length > kMaxSteps || length * batch > kMaxElements) decline("the call is too much work");
  Timeline timeline{std::vector<Integers>(length), batch, length * batch};
  for (std::int64_t row = 0; row < timeline.rows; ++row) {
    timeline.steps[batch_first ? row % length : row / batch].push_back(row);
  }
  return timeline;
}

/// The batch sizes must be ones that pack_padded_sequence could have returned.
Timeline packed_timeline(const Tensor& data, const Tensor& batch_sizes) {
  presume(data.rank() == 2 && batch_sizes.rank() == 1 && batch_sizes.dtype == DType::Int64 &&
          batch_sizes.numel() > 0 && is_contiguous(batch_sizes.shape, batch_sizes.strides));
  if (batch_sizes.numel() > kMaxSteps || data.shape[0] > kMaxElements) {
    decline("the call is too much work");
  }
  const View sizes = Operand(batch_sizes).host_view();
  Timeline timeline{{}, sizes.flat(0).integer()};
  for (std::int64_t t = 0, most = timeline.batch; t < sizes.count(); ++t) {
    const std::int64_t size = sizes.flat(t).integer();
    presume(0 < size && size <= std::min(most, data.shape[0] - timeline.rows));
    most = size;
    for (std::int64_t& row : timeline.steps.emplace_back(size)) row = timeline.rows++;
  }
  presume(timeline.rows == data.shape[0]);
  return timeline;
}

struct RecurrentOptions {
  bool has_biases;
  std::int64_t layers;
  bool drops;  // at random, between the layers
  std::int64_t directions;
};

/// A run is one layer in one direction.
class RecurrentStack {
 public:
  RecurrentStack(Call& call, Recurrence kind, const Tensor& input, const Tensors& hx,
                 const Timeline& timeline, const RecurrentOptions& options)
      : call_(call),
        work_(call, floating_dtype(input, hx.front(), hx.back())),
        kind_(kind),
        timeline_(timeline),
        options_(options),
        hidden_width_(hx.front().shape[2]),
        cell_width_(hx.back().shape[2]),
        initial_{work_.read(hx.front()), work_.read(hx.back())} {}

  /// The output of the last layer, and then each state after the last step of each run.
  Outputs evaluate(const Tensor& input, const Tensors& hx, std::span<const Tensor> params) {
    const std::int64_t directions = options_.directions;
    const std::size_t each = (options_.has_biases ? 4 : 2) + (projects() ? 1 : 0);
    presume(params.size() == each * options_.layers * directions);
    Shape shape = input.shape;
    Staged x = work_.read(input);
    for (std::int64_t layer = 0; layer < options_.layers; ++layer) {
      const DType dtype = work_.dtype();
      if (layer > 0 && options_.drops) {
        x = work_.map(
            x.count,
            ATENFUZZ_KERNEL(std::int64_t) { return unspecified(dtype, Exemption::RandomValues); });
      }
      RowTable output(timeline_.rows * directions);
      for (std::int64_t run = layer * directions; run < (layer + 1) * directions; ++run) {
        const auto weights = params.subspan(run * each, each);
        check_weights(weights, shape.back());
        sweep(run, weights, x, output);
      }
      x = join_rows(call_, work_, output, hidden_width_);
      shape.back() = directions * hidden_width_;
    }
    const auto last = [&](const RowTable& rows, const Tensor& like) {
      return work_.output(join_rows(call_, work_, rows, like.shape[2]), like.shape);
    };
    Outputs outputs = outputs_of(work_.output(x, shape), last(last_hidden_, hx.front()));
    if (kind_ == Recurrence::Lstm) outputs.tensors.push_back(last(last_cell_, hx.back()));
    return outputs;
  }

 private:
  /// An LSTM with `proj_size` has a hidden state that is narrower than its cell.
  [[nodiscard]] bool projects() const { return hidden_width_ != cell_width_; }
  [[nodiscard]] std::int64_t gates() const { return gates_of(kind_) * cell_width_; }

  void check_weights(std::span<const Tensor> weights, std::int64_t features) const {
    std::vector<Shape> shapes{{gates(), features}, {gates(), hidden_width_}};
    if (options_.has_biases) shapes.insert(shapes.end(), 2, {gates()});
    if (projects()) shapes.push_back({hidden_width_, cell_width_});
    presume(std::ranges::equal(weights, shapes, {}, &Tensor::shape));
    for (const Tensor& weight : weights) {
      if (weight.dtype != work_.dtype()) leave_unspecified(Exemption::UndocumentedPromotion);
    }
    if (timeline_.rows * gates() > kMaxWork / 16 / (hidden_width_ + 1)) {
      decline("the call is too much work");
    }
  }

  void sweep(std::int64_t run, std::span<const Tensor> weights, const Staged& x, RowTable& output) {
    const auto bias = [&](int i) { return options_.has_biases ? weights[i] : OptionalTensor(); };
    const Staged from_input =
        DenseLayer(work_, weights[0], bias(2)).apply(work_, x, timeline_.rows);
    const DenseLayer recurrence(work_, weights[1], bias(3));
    std::optional<DenseLayer> projection;
    if (projects()) projection.emplace(work_, weights.back(), std::nullopt);

    // The latest state of each sequence. Those that a step lacks keep theirs.
    RowTable hidden;
    RowTable cell;
    for (std::int64_t row = run * timeline_.batch; row < (run + 1) * timeline_.batch; ++row) {
      hidden.push_back(initial_.hidden.elements + (row * hidden_width_));
      cell.push_back(initial_.cell.elements + (row * cell_width_));
    }
    const std::int64_t direction = run % options_.directions;
    const std::int64_t length = std::ssize(timeline_.steps);
    for (std::int64_t t = 0; t < length; ++t) {
      const Integers& rows = timeline_.steps[direction == 0 ? t : length - 1 - t];
      const std::int64_t count = std::ssize(rows);
      RowTable inputs;
      for (const std::int64_t row : rows) inputs.push_back(from_input.elements + (row * gates()));
      const RecurrentState old{
          join_rows(call_, work_, hidden, hidden_width_),
          join_rows(call_, work_, cell, kind_ == Recurrence::Lstm ? cell_width_ : 0)};
      RecurrentState state =
          next_state(work_, kind_, old, join_rows(call_, work_, inputs, gates()),
                     recurrence.apply(work_, old.hidden, count), count, cell_width_);
      if (projection) state.hidden = projection->apply(work_, state.hidden, count);
      for (std::int64_t i = 0; i < count; ++i) {
        hidden[i] = state.hidden.elements + (i * hidden_width_);
        if (kind_ == Recurrence::Lstm) cell[i] = state.cell.elements + (i * cell_width_);
        output[(rows[i] * options_.directions) + direction] = hidden[i];
      }
    }
    last_hidden_.insert(last_hidden_.end(), hidden.begin(), hidden.end());
    last_cell_.insert(last_cell_.end(), cell.begin(), cell.end());
  }

  Call& call_;
  Workspace work_;
  Recurrence kind_;
  const Timeline& timeline_;
  RecurrentOptions options_;
  std::int64_t hidden_width_;
  std::int64_t cell_width_;
  RecurrentState initial_;
  RowTable last_hidden_;
  RowTable last_cell_;
};

template <Recurrence Kind>
Outputs recurrent_layers(Call& call, const Tensor& input, const OptionalTensor& batch_sizes,
                         const InitialStates& hx, const Tensors& params, bool has_biases,
                         std::int64_t num_layers, double dropout, bool train, bool bidirectional,
                         bool batch_first) {
  require(hx.size() == (Kind == Recurrence::Lstm ? 2 : 1), "hx has the wrong number of states");
  // The modules of torch.nn check the shapes and the options, and these operators trust them.
  presume(0 < num_layers && num_layers <= std::ssize(params) && 0 <= dropout && dropout <= 1);
  const RecurrentOptions options{has_biases, num_layers, train && dropout > 0,
                                 bidirectional ? 2 : 1};
  const Timeline timeline =
      batch_sizes ? packed_timeline(input, *batch_sizes) : padded_timeline(input, batch_first);
  for (const Tensor& state : hx) {
    presume(state.rank() == 3 && state.shape[0] == num_layers * options.directions &&
            state.shape[1] == timeline.batch);
    if (state.shape[2] == 0) call.may_reject(Exemption::DeliberateCheck);
  }
  if (timeline.steps.empty()) call.may_reject(Exemption::DeliberateCheck);
  if (timeline.batch * std::ssize(timeline.steps) * (hx.back().shape[2] + 1) > kMaxElements / 16) {
    decline("the call is too much work");
  }
  return RecurrentStack(call, Kind, input, hx, timeline, options).evaluate(input, hx, params);
}

}  // namespace

void define_recurrent(Registry& registry) {
  constexpr std::string_view kParameters =
      "input|data batch_sizes hx params has_biases num_layers dropout train bidirectional "
      "batch_first";
  define(registry, "rnn_tanh", kParameters, recurrent_layers<Recurrence::Tanh>);
  define(registry, "rnn_relu", kParameters, recurrent_layers<Recurrence::Relu>);
  define(registry, "gru", kParameters, recurrent_layers<Recurrence::Gru>);
  define(registry, "lstm", kParameters, recurrent_layers<Recurrence::Lstm>);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
