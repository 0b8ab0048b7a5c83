// Fashion-MNIST (Xiao, Rasul and Vollgraf, 2017), from its gzipped IDX files.
#pragma once

#include <zlib.h>

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace train {

inline constexpr int side = 28;
inline constexpr int classes = 10;

struct images {
  /// `part` is "train" or "t10k".
  images(const std::string& folder, const std::string& part)
      : pixels(read(folder + "/" + part + "-images-idx3-ubyte.gz", 3)),
        labels(read(folder + "/" + part + "-labels-idx1-ubyte.gz", 1)) {
    if (labels.empty() || pixels.size() != labels.size() * side * side)
      throw std::runtime_error(folder + ": the " + part + " files do not hold one image of 28 x 28 for each label");
  }

  std::int64_t size() const { return std::ssize(labels); }

  std::vector<std::uint8_t> pixels;
  std::vector<std::uint8_t> labels;

 private:
  static std::vector<std::uint8_t> read(const std::string& path, unsigned axes) {
    const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rb"), gzclose);
    if (file == nullptr) throw std::runtime_error(path + ": cannot be opened");
    const auto take = [&](std::uint64_t count) {
      std::vector<std::uint8_t> bytes(count);
      if (gzfread(bytes.data(), 1, count, file.get()) != count)
        throw std::runtime_error(path + ": is truncated or damaged");
      return bytes;
    };
    const auto big_endian = [&] {
      std::uint64_t value = 0;
      for (const std::uint8_t byte : take(4)) value = value << 8 | byte;
      return value;
    };
    if (big_endian() != 0x800 + axes)
      throw std::runtime_error(path + ": is not an IDX file of bytes with " + std::to_string(axes) + " axes");
    std::uint64_t count = 1;
    for (unsigned axis = 0; axis < axes; ++axis) {
      count *= big_endian();
      if (count >> 31 != 0) throw std::runtime_error(path + ": is too large");
    }
    return take(count);
  }
};

}  // namespace train
