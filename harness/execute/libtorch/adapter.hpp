// The interface between the program and the adapter, which is compiled for each installation of
// LibTorch. The two may have different standard libraries, so only plain C data crosses it, and no
// exception does.
#pragma once

#include <cstddef>
#include <cstdint>

namespace atenfuzz::adapter {

/// Follows the message of an error after which the device refuses all work.
inline constexpr const char* kDeviceIsLost = "The device is unusable after this error.";
/// Begins the message of an allocation that is under the cap, and that the device cannot make.
inline constexpr const char* kDeviceIsFull = "the device is full";

/// As `atenfuzz::Form`.
enum class Form : std::uint8_t { Strided, Coo, Compressed, Quantized, Nested, Ragged, Malformed };

struct Tensor {
  const std::int64_t* shape;
  const std::int64_t* strides;
  std::int32_t rank;
  std::int32_t dtype;  // LibTorch's number for it
  std::int64_t offset;
  void* storage;  // an argument's comes from `Host::allocate`, and the adapter releases it
  std::int64_t storage_bytes;
  std::int32_t alias;  // the position of the value whose storage it views, or -1
  bool borrowed;       // the storage cannot be resized
  bool wrapped_number;
  bool requires_grad;
  bool conj;
  bool neg;
  // Of a tensor that the adapter gives.
  Form form;
  std::int32_t storage_number;  // in order of appearance since the last `finish`, or -1
};

/// A list is followed by its items, so that a whole stack of values is one array.
struct Value {
  enum class Tag : std::uint8_t {
    None,
    Bool,
    Int,
    Float,
    Complex,
    String,
    Device,
    Generator,
    Tensor,
    List,
    Held,    // the tensor that the adapter holds at the position `integer`
    Opaque,  // something that cannot be read, described by `text`
  };

  Tag tag;
  std::int64_t integer;  // also a generator's seed, a list's length and the size of `text`
  double real;
  double imag;
  const char* text;
  Tensor tensor;
};

struct Values {
  const Value* data;
  std::size_t size;
};

struct Schema {
  const char* text;
  bool has_kernel;
  bool has_special_kernel;
  bool is_seeded;
  bool is_pointwise;
};

/// Is told what an operator does inside. The arguments last until `on_call` returns.
struct Tracer {
  void* context;
  void (*on_call)(void* context, const char* overload, Values arguments, bool is_in_backward);
  void (*on_throw)(void* context);
};

struct Call {
  std::size_t overload;  // its position in the order of `for_each_schema`
  Values arguments;
  bool reseed;
  bool on_cpu;
  std::uint8_t fill;                            // of the device's fresh memory
  double (*output_weight)(std::int64_t index);  // null unless gradients are wanted
  bool reads_special;    // sparse, quantized and nested tensors, as dense copies
  bool is_in_program;    // its results are held, with lists flattened
  Values roots;          // held tensors to differentiate, in place of its results
  const Tracer* tracer;  // may be null
};

struct Thrown {
  const char* type;  // null if nothing was thrown
  const char* message;
};

/// Valid until the next call, or `Adapter::finish`.
struct Result {
  Thrown error;
  Values returns;
  Values tensors;  // the state of each tensor among the arguments, in order
  const char* const* warnings;
  std::size_t warning_count;
  Thrown backward_error;
  Values gradients;  // empty unless a returned tensor requires one
};

struct Host {
  void* (*allocate)(std::size_t size);
  void (*release)(void* block);
};

struct Adapter {
  std::int32_t release[3];
  /// As `torch.__config__.show()`. In a build for a GPU, this initialises the driver.
  const char* (*configuration)();
  /// The number of the dtype with this C++ name, or -1.
  std::int32_t (*dtype_named)(const char* name);
  /// Chooses the target's device, which is the CPU until then. It gives null, or why it failed.
  const char* (*use_device)(const char* name);
  /// Creates the device's context, which no fork can use. It gives null, or why it failed.
  const char* (*start_device)();
  /// Gives a started device's memory canaries, a fill and a cap. It gives null, or why it failed.
  const char* (*guard_device_memory)(std::size_t cap);
  void (*for_each_schema)(void (*visit)(const Schema& schema, void* context), void* context);
  /// False if the arguments could not be built; `result.error` then says why.
  bool (*call)(const Call& call, Result& result);
  /// Builds a program's inputs from the call's arguments, and holds them. It fails as `call` does.
  bool (*hold)(const Call& call, Result& result);
  std::size_t (*held_count)();
  /// The held tensors as they are now, or none if the device fails. They last until `finish`.
  Values (*read_held)();
  /// Releases every tensor since the last time. True if it has overwritten a canary on the device.
  bool (*finish)();
};

/// The adapter's one symbol. It gives null, or why it failed.
using Open = const char*(const Host& host, Adapter& adapter);
inline constexpr const char* kOpenSymbol = "atenfuzz_open_adapter";

}  // namespace atenfuzz::adapter
