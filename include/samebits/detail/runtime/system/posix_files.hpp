// The calls of files.hpp under POSIX.
#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <filesystem>
#include <system_error>
#include <utility>

namespace samebits::detail {

inline std::error_code last_file_error() { return {errno, std::generic_category()}; }
inline std::int64_t process_number() { return ::getpid(); }

class system_file {
 public:
  system_file() = default;
  system_file(system_file&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  system_file& operator=(system_file&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~system_file() {
    if (is_open()) ::close(number_);
  }

  static system_file to_read(const std::filesystem::path& path) {
    return system_file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  }
  static system_file created(const std::filesystem::path& path) {
    return system_file(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  }

  bool is_open() const { return number_ >= 0; }

  bool inspect(std::filesystem::file_type& type, std::uint64_t& bytes) const {
    using std::filesystem::file_type;
    struct stat status = {};
    if (::fstat(number_, &status) != 0) return false;
    type = S_ISREG(status.st_mode)   ? file_type::regular
           : S_ISDIR(status.st_mode) ? file_type::directory
                                     : file_type::unknown;
    bytes = static_cast<std::uint64_t>(status.st_size);
    return true;
  }

  std::int64_t read_at(std::uint64_t offset, void* to, std::size_t bytes) const {
    return uninterrupted([&] { return ::pread(number_, to, at_once(bytes), static_cast<off_t>(offset)); });
  }
  std::int64_t write_at(std::uint64_t offset, const void* from, std::size_t bytes) const {
    return uninterrupted([&] { return ::pwrite(number_, from, at_once(bytes), static_cast<off_t>(offset)); });
  }

  void expect([[maybe_unused]] std::uint64_t offset, [[maybe_unused]] std::uint64_t bytes) const {
#if defined(__linux__) && defined(FALLOC_FL_KEEP_SIZE)
    ::fallocate(number_, FALLOC_FL_KEEP_SIZE, static_cast<off_t>(offset), static_cast<off_t>(bytes));
#endif
  }

  bool set_permissions(std::filesystem::perms allowed) const {
    return ::fchmod(number_, static_cast<mode_t>(allowed)) == 0;
  }

  bool close_as(const std::filesystem::path& own, const std::filesystem::path& target) {
    if (!flush() || ::rename(own.c_str(), target.c_str()) != 0) return false;
    // So that the new name outlasts a power cut. Some file systems cannot, and either file is whole.
    if (const system_file folder = to_read(own.parent_path()); folder.is_open()) folder.flush();
    *this = {};
    return true;
  }

 private:
  explicit system_file(int number) : number_(number) {}

  /// macOS refuses to move 2 GiB in one call.
  static std::size_t at_once(std::size_t bytes) { return bytes < 1U << 30 ? bytes : 1U << 30; }

  template <class Call>
  static std::int64_t uninterrupted(Call call) {
    for (;;) {
      errno = 0;
      const ssize_t moved = call();
      if (moved >= 0 || errno != EINTR) return moved;
    }
  }

  bool flush() const {
#if defined(__APPLE__)
    // There fsync leaves the data in the drive's cache.
    if (::fcntl(number_, F_FULLFSYNC) == 0) return true;
#endif
    return ::fsync(number_) == 0;
  }

  int number_ = -1;
};

}  // namespace samebits::detail
