// Saving a report.
#pragma once

#include <filesystem>
#include <iostream>
#include <samebits/io/file.hpp>
#include <string>

namespace bench {

/// Before any timing, so that a long run does not end in this error.
inline void require_writable_folder(const std::filesystem::path& folder) {
  std::filesystem::create_directories(folder);
  if (access(folder.c_str(), W_OK) != 0) throw std::runtime_error(folder.string() + ": cannot be written");
}

inline void write_file(const std::filesystem::path& path, const std::string& text) {
  samebits::detail::replacing_file file(path);
  file.write(text.data(), text.size());
  file.commit();
  std::cout << "wrote " << path.string() << "\n";
}

}  // namespace bench
