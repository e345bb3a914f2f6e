// Memory that a process shares with the children it forks, and that outlives them.
#pragma once

#include <sys/mman.h>

#include <new>
#include <type_traits>

#include "harness/support/error.hpp"

namespace atenfuzz {

/// Members that T leaves uninitialised are zero, and cost nothing until they are touched.
template <class T>
class Shared {
 public:
  Shared() {
    static_assert(std::is_trivially_destructible_v<T>);
    void* memory = mmap(nullptr, sizeof(T), PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    checked(memory == MAP_FAILED ? -1 : 0, "map shared memory");
    object_ = new (memory) T;
  }
  Shared(const Shared&) = delete;
  Shared& operator=(const Shared&) = delete;
  ~Shared() { munmap(object_, sizeof(T)); }

  T& operator*() const { return *object_; }
  T* operator->() const { return object_; }

 private:
  T* object_;
};

}  // namespace atenfuzz
