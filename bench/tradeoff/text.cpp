#include "tradeoff/text.hpp"

#include <iconv.h>

#include <algorithm>
#include <optional>
#include <stdexcept>

namespace tradeoff {
namespace {

std::optional<std::string> converted(std::string bytes, const char* encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(converter) == -1)
    throw std::runtime_error(std::string("this system cannot convert from ") + encoding);
  std::string text(3 * bytes.size(), '\0');
  char* in = bytes.data();
  char* out = text.data();
  std::size_t in_left = bytes.size();
  std::size_t out_left = text.size();
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  if (in_left != 0) return std::nullopt;
  return text.substr(0, text.size() - out_left);
}

/// By its byte-order mark, or by where the zero bytes of a first ASCII character fall. Null for 8-bit text.
const char* wide_encoding(std::string_view bytes) {
  using namespace std::string_view_literals;
  if (bytes.starts_with("\xff\xfe\0\0"sv)) return "UTF-32LE";
  if (bytes.starts_with("\0\0\xfe\xff"sv)) return "UTF-32BE";
  if (bytes.starts_with("\xff\xfe") || (bytes.size() > 1 && bytes[0] != 0 && bytes[1] == 0)) return "UTF-16LE";
  if (bytes.starts_with("\xfe\xff") || (bytes.size() > 1 && bytes[0] == 0 && bytes[1] != 0)) return "UTF-16BE";
  return nullptr;
}

}  // namespace

std::string decode(const std::string& bytes) {
  if (bytes.starts_with("PK\x03\x04") || bytes.starts_with("\xd0\xcf\x11\xe0"))
    throw std::runtime_error("is a spreadsheet or an archive; save the sheet as CSV");
  const char* const wide = wide_encoding(bytes);
  auto text = converted(bytes, wide != nullptr ? wide : "UTF-8");
  if (!text && wide != nullptr) throw std::runtime_error(std::string("is not valid ") + wide + "; it may be truncated");
  if (!text) text = converted(bytes, "WINDOWS-1252");
  if (!text || text->find('\0') != std::string::npos) throw std::runtime_error("is not a text file");
  // DOS ended files with this character.
  if (text->ends_with('\x1a')) text->pop_back();
  return replaced(*text, "\ufeff", "");
}

std::string trimmed(std::string_view text) {
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view blank : {" ", "\t", "\u00a0", "\u202f", "\u200b"}) {
      while (text.starts_with(blank)) text.remove_prefix(blank.size());
      while (text.ends_with(blank)) text.remove_suffix(blank.size());
    }
  }
  return std::string(text);
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  if (text.find(from) == std::string::npos) return text;
  std::string result;
  std::size_t done = 0;
  for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, done)) {
    result.append(text, done, at - done).append(to);
    done = at + from.size();
  }
  return result.append(text, done);
}

std::string printable(const std::string& text) {
  std::string valid = converted(text, "UTF-8").value_or(converted(text, "ISO-8859-1").value_or(""));
  std::replace_if(valid.begin(), valid.end(), [](unsigned char c) { return c < ' ' || c == 0x7f; }, ' ');
  return replaced(replaced(valid, "\uffff", " "), "\ufffe", " ");
}

}  // namespace tradeoff
