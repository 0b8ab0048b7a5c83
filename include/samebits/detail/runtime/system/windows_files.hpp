// The calls of files.hpp under Windows.
#pragma once

#include <windows.h>

#include <cstdint>
#include <filesystem>
#include <system_error>
#include <utility>

namespace samebits::detail {

inline std::error_code last_file_error() { return {static_cast<int>(::GetLastError()), std::system_category()}; }
inline std::int64_t process_number() { return ::GetCurrentProcessId(); }

class system_file {
 public:
  system_file() = default;
  system_file(system_file&& other) noexcept : handle_(std::exchange(other.handle_, INVALID_HANDLE_VALUE)) {}
  system_file& operator=(system_file&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~system_file() {
    if (is_open()) ::CloseHandle(handle_);
  }

  /// The last flag lets a folder be opened, so that it can be refused as one.
  static system_file to_read(const std::filesystem::path& path) {
    return {path, GENERIC_READ, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS};
  }
  static system_file created(const std::filesystem::path& path) {
    return {path, GENERIC_WRITE, CREATE_NEW, FILE_ATTRIBUTE_NORMAL};
  }

  bool is_open() const { return handle_ != INVALID_HANDLE_VALUE; }

  bool inspect(std::filesystem::file_type& type, std::uint64_t& bytes) const {
    using std::filesystem::file_type;
    type = file_type::unknown;
    if (::GetFileType(handle_) != FILE_TYPE_DISK) return true;
    BY_HANDLE_FILE_INFORMATION facts = {};
    if (::GetFileInformationByHandle(handle_, &facts) == 0) return false;
    type = (facts.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0 ? file_type::directory : file_type::regular;
    bytes = std::uint64_t{facts.nFileSizeHigh} << 32 | facts.nFileSizeLow;
    return true;
  }

  std::int64_t read_at(std::uint64_t offset, void* to, std::size_t bytes) const {
    OVERLAPPED place = place_of(offset);
    DWORD moved = 0;
    if (::ReadFile(handle_, to, at_once(bytes), &moved, &place) == 0 && ::GetLastError() != ERROR_HANDLE_EOF) return -1;
    ::SetLastError(0);
    return moved;
  }
  std::int64_t write_at(std::uint64_t offset, const void* from, std::size_t bytes) const {
    OVERLAPPED place = place_of(offset);
    DWORD moved = 0;
    return ::WriteFile(handle_, from, at_once(bytes), &moved, &place) == 0 ? -1 : std::int64_t{moved};
  }

  void expect(std::uint64_t /*offset*/, std::uint64_t /*bytes*/) const {}

  /// A new file takes its folder's rules of access.
  bool set_permissions(std::filesystem::perms /*allowed*/) const { return true; }

  bool close_as(const std::filesystem::path& own, const std::filesystem::path& target) {
    if (::FlushFileBuffers(handle_) == 0) return false;
    *this = {};
    return ::MoveFileExW(own.c_str(), target.c_str(), MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH) != 0;
  }

 private:
  system_file(const std::filesystem::path& path, DWORD access, DWORD creation, DWORD flags)
      : handle_(::CreateFileW(path.c_str(), access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
                              creation, flags, nullptr)) {}

  static DWORD at_once(std::size_t bytes) { return static_cast<DWORD>(bytes < 1U << 30 ? bytes : 1U << 30); }

  static OVERLAPPED place_of(std::uint64_t offset) {
    OVERLAPPED place = {};
    place.Offset = static_cast<DWORD>(offset);
    place.OffsetHigh = static_cast<DWORD>(offset >> 32);
    return place;
  }

  HANDLE handle_ = INVALID_HANDLE_VALUE;
};

}  // namespace samebits::detail
