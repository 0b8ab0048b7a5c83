// Temporary memory for the length of a call.
#pragma once

#include "samebits/detail/runtime/memory.hpp"
#include "samebits/detail/runtime/system/threads.hpp"
#include "samebits/detail/runtime/tuning.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

/// Hands out line-aligned pieces of one block. Without a block it only counts, so that one function both
/// sizes a call's scratch and lays it out.
class scratch_layout {
 public:
  explicit scratch_layout(void* block = nullptr, index_t used = 0)
      : block_(static_cast<unsigned char*>(block)), used_(used) {}

  template <class T>
  T* take(index_t count) {
    T* const piece = block_ == nullptr ? nullptr : reinterpret_cast<T*>(block_ + used_);
    used_ += round_up(count * size_of<T>, line_bytes);
    return piece;
  }

  index_t used() const { return used_; }

 private:
  unsigned char* block_;
  index_t used_;
};

/// Borrows a buffer of the thread's. A nested call gets the next one, or else memory of its own.
class thread_scratch {
 public:
  explicit thread_scratch(index_t bytes) {
    if (bytes == 0) return;
    spares* const kept = bytes <= tuning::most_kept_scratch_bytes ? object_of_thread<spares>() : nullptr;
    const bool borrows = kept != nullptr && kept->lent < spares::count;
    aligned_buffer& buffer = borrows ? kept->buffers[kept->lent] : own_;
    if (buffer.bytes() < bytes) {
      buffer = aligned_buffer();
      buffer = aligned_buffer(bytes);
    }
    data_ = buffer.data();
    if (borrows) ++(lender_ = kept)->lent;
  }
  thread_scratch(const thread_scratch&) = delete;
  thread_scratch& operator=(const thread_scratch&) = delete;
  ~thread_scratch() {
    if (lender_ != nullptr) --lender_->lent;
  }

  void* data() const { return data_; }

 private:
  struct spares {
    static constexpr int count = 4;
    aligned_buffer buffers[count];
    int lent = 0;
  };

  aligned_buffer own_;
  spares* lender_ = nullptr;
  void* data_ = nullptr;
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD
