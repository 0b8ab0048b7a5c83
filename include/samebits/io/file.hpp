// Reading parts of a file, and replacing one atomically.
#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "samebits/detail/base/error.hpp"
#include "samebits/detail/runtime/fp_mode.hpp"
#include "samebits/detail/runtime/system/files.hpp"

namespace samebits {
namespace io {

/// A file could not be read or written, or does not hold what was asked for. The message starts with its path.
class file_error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace io

namespace detail {

/// Names are UTF-8 in messages and in files, whatever the code page of Windows.
inline std::string text_of_path(const std::filesystem::path& path) {
  const std::u8string text = path.u8string();
  return {text.begin(), text.end()};
}

inline std::filesystem::path path_of_text(const std::string& text) { return std::u8string(text.begin(), text.end()); }

[[noreturn]] SAMEBITS_PER_BUILD inline void refuse_file(const std::filesystem::path& path, const std::string& cause) {
  report<io::file_error>((text_of_path(path) + ": " + cause).c_str());
}

/// Converts between a file's byte order and the machine's, in either direction.
inline void swap_unless_native(bool big_endian, void* data, std::size_t count, std::size_t element_bytes) {
  if (big_endian == (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)) return;
  auto* bytes = static_cast<unsigned char*>(data);
  for (std::size_t i = 0; i < count; ++i, bytes += element_bytes) std::reverse(bytes, bytes + element_bytes);
}

/// Stays open, so it goes on reading the same contents if the path is replaced. Threads may share it.
class input_file {
 public:
  explicit input_file(std::filesystem::path path) : path_(std::move(path)), file_(system_file::to_read(path_)) {
    using std::filesystem::file_type;
    file_type type = file_type::unknown;
    if (!file_.is_open() || !file_.inspect(type, size_)) refuse("cannot be opened: " + last_file_error().message());
    if (type != file_type::regular)
      refuse(type == file_type::directory ? "is a folder, not a file" : "is not a regular file");
  }

  const std::filesystem::path& path() const { return path_; }
  std::uint64_t size() const { return size_; }

  void read(std::uint64_t offset, void* to, std::size_t bytes) const {
    if (!try_read(offset, to, bytes)) refuse_reading();
  }

  /// Straight after `try_read` has failed.
  [[noreturn]] void refuse_reading() const {
    const std::error_code error = last_file_error();
    refuse(error ? "cannot be read: " + error.message() : "was truncated while it was open");
  }

  bool try_read(std::uint64_t offset, void* to, std::size_t bytes) const {
    for (std::size_t done = 0; done < bytes;) {
      const std::int64_t got = file_.read_at(offset + done, static_cast<char*>(to) + done, bytes - done);
      if (got <= 0) return false;
      done += static_cast<std::size_t>(got);
    }
    return true;
  }

  /// Up to `most` bytes: fewer if the file ends. `offset` is within it.
  std::string text(std::uint64_t offset, std::uint64_t most) const {
    std::string found(static_cast<std::size_t>(most < size_ - offset ? most : size_ - offset), '\0');
    read(offset, found.data(), found.size());
    return found;
  }

  [[noreturn]] void refuse(const std::string& cause) const { refuse_file(path_, cause); }

 private:
  std::filesystem::path path_;
  system_file file_;
  std::uint64_t size_ = 0;
};

/// The path and, while the last is a symbolic link, what that points to, whether or not it exists.
inline std::vector<std::filesystem::path> chain_of_links(const std::filesystem::path& path) {
  // More than any system follows, in case the links are made into a loop meanwhile.
  constexpr std::size_t most_links = 256;
  std::vector<std::filesystem::path> chain = {path};
  for (std::error_code no_link; chain.size() <= most_links;) {
    const std::filesystem::path target = std::filesystem::read_symlink(chain.back(), no_link);
    if (no_link) return chain;
    chain.push_back(chain.back().parent_path() / target);
  }
  refuse_file(path, "leads through too many symbolic links");
}

/// Writes beside the destination and renames on `commit`, so the path holds the old file or the whole new one.
class replacing_file {
 public:
  explicit replacing_file(std::filesystem::path path) : path_(std::move(path)) {
    // libstdc++ multiplies by 1.5 to grow a path, which would spring a caller's trap on inexact results.
    const fp_mode_guard mode;
    namespace fs = std::filesystem;
    std::error_code error;
    const fs::file_status old = fs::status(path_, error);
    if (!fs::status_known(old)) fail(error);
    if (fs::exists(old) && !fs::is_regular_file(old)) refuse_file(path_, "cannot be written: it is not a regular file");
    // Replace or create what a link points to, and keep the link.
    target_ = chain_of_links(path_).back();
    // A link in /proc can lead to a file that has no name.
    if (fs::exists(old) && !fs::exists(fs::status(target_, error))) fail(error);
    const fs::path folder = target_.parent_path() / ".";
    for (int attempt = 0; !file_.is_open(); ++attempt) {
      fs::path draft =
          folder / (".samebits-" + std::to_string(process_number()) + "-" + std::to_string(attempt) + ".part");
      file_ = system_file::created(draft);
      error = last_file_error();
      if (file_.is_open()) draft_ = std::move(draft);
      if (!file_.is_open() && error != std::errc::file_exists) fail(error);
    }
    if (fs::exists(old) && !file_.set_permissions(old.permissions() & fs::perms::all)) fail(last_file_error());
  }
  replacing_file(const replacing_file&) = delete;
  replacing_file& operator=(const replacing_file&) = delete;
  ~replacing_file() { discard(); }

  /// One past the furthest byte that has been written.
  std::uint64_t size() const { return size_; }

  /// A hint that so many more bytes will come, which makes writing them out of order faster.
  void expect(std::uint64_t bytes) const { file_.expect(size_, bytes); }

  void write(const void* from, std::size_t bytes) { write_at(size_, from, bytes); }

  void write_at(std::uint64_t offset, const void* from, std::size_t bytes) {
    for (std::size_t done = 0; done < bytes;) {
      const std::int64_t put = file_.write_at(offset + done, static_cast<const char*>(from) + done, bytes - done);
      if (put < 0) fail(last_file_error());
      done += static_cast<std::size_t>(put);
    }
    if (offset + bytes > size_) size_ = offset + bytes;
  }

  void commit() {
    // This makes a path too. No inexact step has been seen in that, so no planted fault removes this guard.
    const fp_mode_guard precaution;
    if (!file_.close_as(draft_, target_)) fail(last_file_error());
    draft_.clear();
  }

 private:
  void discard() {
    file_ = {};
    std::error_code ignored;
    if (!draft_.empty()) std::filesystem::remove(draft_, ignored);
    draft_.clear();
  }

  [[noreturn]] void fail(std::error_code error) {
    discard();
    refuse_file(path_, "cannot be written: " + error.message());
  }

  std::filesystem::path path_;
  std::filesystem::path target_;
  std::filesystem::path draft_;
  system_file file_;
  std::uint64_t size_ = 0;
};

}  // namespace detail
}  // namespace samebits
