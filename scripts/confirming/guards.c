// Preloaded into Python, to put LibTorch's blocks against guard pages. Until it is armed it passes
// every call on. It serves one thread of a short-lived process, and so never reuses a block.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

void* __libc_memalign(size_t alignment, size_t size);
void __libc_free(void* block);

enum { kGuardSize = 4 << 20, kLargestBlock = 1 << 20, kMostBlocks = 8192 };
static const size_t kSlotSize = kGuardSize + kLargestBlock;

/// The bytes of its pages outside [begin, end) are the canary.
struct Block {
  unsigned char *pages_begin, *begin, *end, *pages_end;
  unsigned char fill;
};

static struct Block blocks[kMostBlocks];
static size_t block_count;
static unsigned char* arena;
static bool at_front;
static unsigned char fill;

/// If not zero, it replaces LibTorch's alignment, so that an input can end right at its guard.
size_t guards_alignment;

/// Whether the blocks of `operator new` are guarded too, and so every std::vector.
bool guards_vectors;

bool guards_arm(bool front, unsigned char byte) {
  if (arena == NULL) {
    void* reserved = mmap(NULL, (kMostBlocks + 1) * kSlotSize, PROT_NONE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (reserved == MAP_FAILED) return false;
    arena = reserved;
  }
  at_front = front;
  fill = byte;
  return true;
}

static size_t round_up(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }

/// Null if the block cannot be guarded.
void* guards_allocate(size_t size, size_t alignment) {
  if (arena == NULL || size >= kLargestBlock || block_count == kMostBlocks) return NULL;
  const size_t length = round_up(size + 1, getpagesize());
  unsigned char* pages = arena + (block_count * kSlotSize) + kGuardSize;
  if (mprotect(pages, length, PROT_READ | PROT_WRITE) != 0) return NULL;
  memset(pages, fill, length);
  unsigned char* begin = at_front ? pages : pages + length - round_up(size, alignment);
  blocks[block_count++] = (struct Block){pages, begin, begin + size, pages + length, fill};
  return begin;
}

bool guards_damaged(void) {
  for (const struct Block* block = blocks; block < blocks + block_count; ++block) {
    for (const unsigned char* byte = block->pages_begin; byte < block->pages_end; ++byte) {
      if ((byte < block->begin || byte >= block->end) && *byte != block->fill) return true;
    }
  }
  return false;
}

/// Other libraries may overread their own buffers on purpose, or pass them to `realloc`.
static bool is_in_c10(const void* code) {
  Dl_info place;
  return dladdr(code, &place) != 0 && strstr(place.dli_fname, "libc10") != NULL;
}

int posix_memalign(void** result, size_t alignment, size_t size) {
  void* block = NULL;
  if (arena != NULL && is_in_c10(__builtin_return_address(0))) {
    block = guards_allocate(size, guards_alignment != 0 ? guards_alignment : alignment);
  }
  if (block == NULL) block = __libc_memalign(alignment, size);
  if (block == NULL) return ENOMEM;
  *result = block;
  return 0;
}

/// operator new(size_t)
void* _Znwm(size_t size) {
  enum { kAlignment = 16 };
  void* block = guards_vectors ? guards_allocate(size, kAlignment) : NULL;
  if (block != NULL) return block;
  static void* (*next)(size_t);
  if (next == NULL) next = dlsym(dlopen("libstdc++.so.6", RTLD_NOW), "_Znwm");
  return next(size);
}

void free(void* block) {
  const unsigned char* byte = block;
  const bool is_guarded =
      arena != NULL && byte >= arena && byte <= arena + (kMostBlocks * kSlotSize);
  if (!is_guarded) __libc_free(block);
}
