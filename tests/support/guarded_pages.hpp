// Pages with an inaccessible one on each side.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <stdexcept>

namespace test {

class guarded_pages {
 public:
  explicit guarded_pages(std::size_t bytes)
      : page_(static_cast<std::size_t>(sysconf(_SC_PAGESIZE))),
        bytes_((bytes / page_ + 1) * page_),
        base_(mmap(nullptr, bytes_ + 2 * page_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) {
    if (base_ == MAP_FAILED || mprotect(begin(), bytes_, PROT_READ | PROT_WRITE) != 0)
      throw std::runtime_error("cannot map guarded pages");
  }
  guarded_pages(const guarded_pages&) = delete;
  guarded_pages& operator=(const guarded_pages&) = delete;
  ~guarded_pages() { munmap(base_, bytes_ + 2 * page_); }

  char* begin() const { return static_cast<char*>(base_) + page_; }
  char* end() const { return begin() + bytes_; }

 private:
  std::size_t page_;
  std::size_t bytes_;
  void* base_;
};

}  // namespace test
