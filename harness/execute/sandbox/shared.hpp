// Memory that a process shares with the children it forks, and that outlives them.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <span>
#include <type_traits>

namespace atenfuzz {

/// Maps zeros, or the file if one is given, terabytes away from the heap and from every tensor: a
/// stray index in one worker must not reach what the later ones rely on.
std::span<std::byte> map_shared(std::size_t size, int descriptor = -1);

/// One T, or an array. They start as zeros, and cost nothing until they are touched.
template <class T>
class Shared {
 public:
  explicit Shared(std::size_t count = 1)
      : items_(reinterpret_cast<T*>(map_shared(count * sizeof(T)).data()), count) {
    static_assert(std::is_trivially_destructible_v<T>);
  }
  Shared(const Shared&) = delete;
  Shared& operator=(const Shared&) = delete;
  ~Shared() { munmap(items_.data(), items_.size_bytes()); }

  T& operator*() const { return items_.front(); }
  T* operator->() const { return items_.data(); }
  T& operator[](std::size_t index) const { return items_[index]; }
  std::span<T> items() const { return items_; }

 private:
  std::span<T> items_;
};

}  // namespace atenfuzz
