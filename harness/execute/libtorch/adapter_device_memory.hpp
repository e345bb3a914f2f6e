// Part of the adapter: canaries around every block of a device's memory, a known byte in fresh
// blocks, and a cap on their total.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <mutex>
#include <unordered_map>
#include <utility>
#include <vector>

#include "adapter_storage.hpp"

#if TORCH_SINCE(2, 9)
#include <c10/core/CachingDeviceAllocator.h>
#endif

namespace atenfuzz::adapter {

/// Makes a virtual function of the allocator's class call `replacement`, and gives what it called
/// before. By the Itanium ABI, a pointer to a virtual function is its offset in the table plus one.
template <class Member, class Function>
Function* replace_virtual(c10::Allocator& allocator, Member member, Function* replacement) {
  std::uintptr_t offset = 0;
  std::memcpy(&offset, &member, sizeof offset);
  char* entry = *reinterpret_cast<char**>(&allocator) + (offset - 1);
  char* page = entry - (reinterpret_cast<std::uintptr_t>(entry) % getpagesize());
  TORCH_CHECK(mprotect(page, getpagesize(), PROT_READ | PROT_WRITE) == 0,
              "its allocator's virtual table cannot be written");
  return std::exchange(*reinterpret_cast<Function**>(entry), replacement);
}

/// Wraps the allocator that the device's tensors come from.
///
/// `c10::SetAllocator` would not do: CUDA's `empty` goes straight to the caching allocator, and
/// most backends likewise to one of their own. Nor would a pluggable allocator, which is CUDA's
/// alone and lacks functions that cuDNN's convolutions call. So the allocator stays, with two of
/// its `c10::Allocator` functions replaced.
class DeviceMemory {
 public:
  /// There is one, since a deleter has no context. It is never destroyed.
  static DeviceMemory& get() {
    static DeviceMemory& only = *new DeviceMemory;
    return only;
  }

  /// Throws if the device's memory cannot be guarded, and may crash if it has no plain addresses.
  void guard(c10::Device device, std::size_t cap) {
    allocator_ = new_storage(1, device).allocator();
    TORCH_CHECK(allocator_ != nullptr, "its tensors name no allocator");
    cap_ = cap;
    own_deleter_ = allocator_->raw_deleter();
    own_allocate_ = replace_virtual(*allocator_, &c10::Allocator::allocate, on_allocate);
    own_raw_deleter_ = replace_virtual(*allocator_, &c10::Allocator::raw_deleter, on_raw_deleter);
    TORCH_CHECK(notices_an_overrun(device), "its tensors bypass the allocator that they name");
  }

  /// What later blocks and their canaries hold.
  void set_fill(std::uint8_t fill) { fill_ = fill; }

  /// A storage of which only a few elements will be used, and which the cap does not count.
  c10::Storage reserve(std::int64_t size, c10::Device device) {
    const Flag uncounted(is_reserving_);
    has_much_cached_ = true;
    return new_storage(size, device);
  }

  /// Whether a block released since the last time this was asked had a damaged canary.
  bool take_canary_damage() {
    check_released();
    if (std::exchange(has_much_cached_, false)) empty_cache();
    return std::exchange(is_damaged_, false);
  }

 private:
  /// On each side of a block. It keeps the alignment that CUDA's allocator gives.
  static constexpr std::int64_t kCanarySize = 512;
  /// Larger blocks are not filled, as on the CPU.
  static constexpr std::int64_t kMostFilled = 1 << 20;
  /// A released block waits for its check until the call ends, unless these are reached.
  static constexpr std::size_t kMostReleased = 1024;
  static constexpr std::size_t kMostReleasedBytes = 64 << 20;

  struct Block {
    c10::Storage whole;  // with its canaries
    std::int64_t size;
    std::size_t counted;  // towards the cap
    std::uint8_t canary;
  };

  /// Sets a flag for as long as it lives.
  class Flag {
   public:
    explicit Flag(bool& flag) : flag_(flag), before_(std::exchange(flag, true)) {}
    Flag(const Flag&) = delete;
    Flag& operator=(const Flag&) = delete;
    ~Flag() { flag_ = before_; }

   private:
    bool& flag_;
    bool before_;
  };

  static c10::DataPtr on_allocate(c10::Allocator* allocator, std::size_t size) {
    DeviceMemory& memory = get();
    // A backend may allocate in order to make one of our copies.
    const bool is_wrapped = allocator == memory.allocator_ && size > 0 && !is_copying_;
    return is_wrapped ? memory.allocate(size) : memory.own_allocate_(allocator, size);
  }

  static c10::DeleterFnPtr on_raw_deleter(const c10::Allocator* allocator) {
    return allocator == get().allocator_ ? on_release : get().own_raw_deleter_(allocator);
  }

  /// A deleter may not throw, and a kernel may still be using the block, so the check comes later.
  static void on_release(void* start) {
    DeviceMemory& memory = get();
    std::unique_lock hold(memory.lock_);
    if (auto found = memory.live_.extract(start)) {
      memory.live_bytes_ -= found.mapped().counted;
      memory.released_bytes_ += found.mapped().size;
      memory.released_.push_back(std::move(found.mapped()));
    } else if (memory.own_deleter_ != nullptr) {
      hold.unlock();
      memory.own_deleter_(start);
    }
  }

  /// Convolutions catch this type, and try an algorithm that needs less.
  [[noreturn]] static void refuse(const std::string& why) {
#if TORCH_SINCE(2, 0)
    C10_THROW_ERROR(OutOfMemoryError, why);
#else
    TORCH_CHECK(false, why);
#endif
  }

  static c10::Storage storage_of(std::vector<std::uint8_t>& bytes) {
    return storage_over({bytes.data(), c10::kCPU}, std::ssize(bytes));
  }

  c10::DataPtr allocate(std::size_t size) {
    const std::size_t counted = is_reserving_ ? 0 : size;
    std::unique_lock hold(lock_);
    if (counted > cap_ - std::min(cap_, live_bytes_)) {
      refuse(c10::str("can't allocate memory: ", size, " bytes exceed the device's cap"));
    }
    const bool is_check_due =
        released_.size() >= kMostReleased || released_bytes_ >= kMostReleasedBytes;
    has_much_cached_ = has_much_cached_ || size >= kMostReleasedBytes;
    hold.unlock();
    if (is_check_due) check_released();

    Block block{allocate_whole(size), static_cast<std::int64_t>(size), counted, fill_};
    fill(block);
    void* start = static_cast<char*>(block.whole.data_ptr().get()) + kCanarySize;
    const c10::Device device = block.whole.device();
    hold.lock();
    live_bytes_ += counted;
    live_.emplace(start, std::move(block));
    return {start, start, on_release, device};
  }

  c10::Storage allocate_whole(std::size_t size) const {
    const std::size_t whole = size + (2 * kCanarySize);
    try {
      return storage_over(own_allocate_(allocator_, whole), static_cast<std::int64_t>(whole));
    } catch (const std::exception&) {
      refuse(c10::str(kDeviceIsFull, ": ", size, " bytes are not free"));
    }
  }

  static void fill(const Block& block) {
    const Flag copying(is_copying_);
    const bool is_small = block.size <= kMostFilled;
    std::vector<std::uint8_t> bytes(is_small ? block.whole.nbytes() : kCanarySize, block.canary);
    const ByteRange all{0, std::ssize(bytes)};
    copy_bytes(block.whole, 0, storage_of(bytes), all);
    if (!is_small) copy_bytes(block.whole, kCanarySize + block.size, storage_of(bytes), all);
  }

  void check_released() {
    std::unique_lock hold(lock_);
    const std::vector<Block> blocks = std::exchange(released_, {});
    released_bytes_ = 0;
    hold.unlock();
    const Flag copying(is_copying_);
    std::vector<std::uint8_t> bytes(kCanarySize);
    for (const Block& block : blocks) {
      for (const std::int64_t offset : {std::int64_t{0}, kCanarySize + block.size}) {
        copy_bytes(storage_of(bytes), 0, block.whole, {offset, kCanarySize});
        if (std::count(bytes.begin(), bytes.end(), block.canary) != kCanarySize) is_damaged_ = true;
      }
    }
  }

  /// What one worker's allocator keeps for later, the other workers cannot have.
  void empty_cache() const {
#if TORCH_SINCE(2, 9)
    if (auto* caching = dynamic_cast<c10::DeviceAllocator*>(allocator_)) caching->emptyCache();
#endif
  }

  bool notices_an_overrun(c10::Device device) {
    {
      const c10::Storage made = new_storage(1, device);
      if (made.data_ptr().get_deleter() != on_release) return false;
      std::vector<std::uint8_t> bytes(2, ~fill_);
      copy_bytes(storage_over({made.data_ptr().get(), made.device()}, 2), 0, storage_of(bytes),
                 {0, 2});
    }
    return take_canary_damage();
  }

  static inline thread_local bool is_copying_ = false;    // NOLINT(readability-identifier-naming)
  static inline thread_local bool is_reserving_ = false;  // NOLINT(readability-identifier-naming)

  c10::Allocator* allocator_ = nullptr;
  c10::DataPtr (*own_allocate_)(c10::Allocator*, std::size_t) = nullptr;
  c10::DeleterFnPtr (*own_raw_deleter_)(const c10::Allocator*) = nullptr;
  c10::DeleterFnPtr own_deleter_ = nullptr;
  std::size_t cap_ = 0;
  std::uint8_t fill_ = 0;
  bool is_damaged_ = false;
  bool has_much_cached_ = false;

  std::mutex lock_;  // a backward pass runs in a thread of its own
  std::unordered_map<void*, Block> live_;
  std::size_t live_bytes_ = 0;
  std::vector<Block> released_;
  std::size_t released_bytes_ = 0;
};

}  // namespace atenfuzz::adapter
