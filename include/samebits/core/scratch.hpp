// Temporary memory for the length of a call.
#pragma once

#include "samebits/core/memory.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

/// Hands out line-aligned pieces of one block. Without a block it only counts, so that one function both
/// sizes a call's scratch and lays it out.
class carver {
 public:
  explicit carver(void* block = nullptr) : block_(static_cast<unsigned char*>(block)) {}

  template <class T>
  T* take(index_t count) {
    T* const piece = block_ == nullptr ? nullptr : reinterpret_cast<T*>(block_ + used_);
    used_ += round_up(count * size_of<T>, line_bytes);
    return piece;
  }

  index_t used() const { return used_; }

 private:
  unsigned char* block_;
  index_t used_ = 0;
};

/// Borrows the thread's buffer by taking it away, so a nested call finds none and allocates its own.
class thread_scratch {
 public:
  explicit thread_scratch(index_t bytes) {
    if (bytes == 0) return;
    if (aligned_buffer* spare = spare_buffer()) buffer_.swap(*spare);
    if (buffer_.bytes() < bytes) {
      buffer_ = aligned_buffer();
      buffer_ = aligned_buffer(bytes);
    }
  }
  thread_scratch(const thread_scratch&) = delete;
  thread_scratch& operator=(const thread_scratch&) = delete;
  ~thread_scratch() {
    if (buffer_.bytes() == 0 || buffer_.bytes() > most_kept_bytes) return;
    aligned_buffer* spare = spare_buffer();
    if (spare != nullptr && spare->bytes() < buffer_.bytes()) spare->swap(buffer_);
  }

  void* data() const { return buffer_.data(); }

 private:
  /// One huge call must not pin its memory for the life of the thread.
  static constexpr index_t most_kept_bytes = index_t{64} << 20;

  /// Null once the thread is ending: destructors of static and thread-local objects may still call us.
  static aligned_buffer* spare_buffer() {
    static thread_local bool ended = false;
    struct keeper {
      aligned_buffer buffer;
      ~keeper() { ended = true; }
    };
    if (ended) return nullptr;
    static thread_local keeper kept;
    return &kept.buffer;
  }

  aligned_buffer buffer_;
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD
