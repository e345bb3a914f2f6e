// The `operator new` of a program that loads LibTorch. Its small objects lie in an arena, apart
// from LibTorch's heap. That is quicker than `malloc`, keeps them away from a kernel's stray
// writes, and spares a forked worker the copying of every page of that heap with a hole in it.
//
// The program has a standard library of its own, and passes only plain data to the adapter. So
// LibTorch neither calls these functions nor frees what they give.
#include <array>
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <new>
#include <utility>

namespace atenfuzz::small_objects {
namespace {

constexpr std::size_t kGrain = __STDCPP_DEFAULT_NEW_ALIGNMENT__;
constexpr std::size_t kLargest = 1024;
/// Each slab holds objects of one size. When none is left, `malloc` takes over.
constexpr std::size_t kSlabSize = 8192;
constexpr std::size_t kSlabs = 4096;

struct FreeObject {
  FreeObject* next;
};

alignas(kGrain) std::array<std::array<std::byte, kSlabSize>, kSlabs> arena;
std::array<std::uint8_t, kSlabs> grains_in_slab;
std::atomic<std::size_t> slabs_taken;
/// By size, in grains.
thread_local std::array<FreeObject*, (kLargest / kGrain) + 1> free_lists;

void release(void* object, std::size_t grains) {
  free_lists[grains] = new (object) FreeObject{free_lists[grains]};
}

[[gnu::noinline]] bool add_slab(std::size_t grains) {
  const std::size_t slab = slabs_taken++;
  if (slab >= kSlabs) return false;
  grains_in_slab[slab] = grains;
  const std::size_t size = grains * kGrain;
  for (std::size_t i = kSlabSize / size; i-- > 0;) release(&arena[slab][i * size], grains);
  return true;
}

void* allocate(std::size_t size) {
  if (size <= kLargest) {
    const std::size_t grains = size == 0 ? 1 : (size + kGrain - 1) / kGrain;
    FreeObject*& first = free_lists[grains];
    if (first != nullptr || add_slab(grains)) return std::exchange(first, first->next);
  }
  void* object = std::malloc(size);
  if (object == nullptr) throw std::bad_alloc();
  return object;
}

void release(void* object) {
  const std::uintptr_t offset =
      reinterpret_cast<std::uintptr_t>(object) - reinterpret_cast<std::uintptr_t>(&arena);
  if (offset >= sizeof arena) return std::free(object);
  release(object, grains_in_slab[offset / kSlabSize]);
}

}  // namespace
}  // namespace atenfuzz::small_objects

void* operator new(std::size_t size) { return atenfuzz::small_objects::allocate(size); }
void operator delete(void* object) noexcept { atenfuzz::small_objects::release(object); }
void operator delete(void* object, std::size_t /*size*/) noexcept {
  atenfuzz::small_objects::release(object);
}
