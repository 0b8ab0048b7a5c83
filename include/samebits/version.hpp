// What this copy of the library is.
#pragma once

// CMake and the Python package read these.
#define SAMEBITS_VERSION_MAJOR 0
#define SAMEBITS_VERSION_MINOR 3
#define SAMEBITS_VERSION_PATCH 0

#define SAMEBITS_DETAIL_QUOTE(major, minor, patch) #major "." #minor "." #patch
#define SAMEBITS_DETAIL_TEXT(...) SAMEBITS_DETAIL_QUOTE(__VA_ARGS__)

namespace samebits {

/// Of the library, such as "1.2.3". A later one keeps every call and every bit.
inline constexpr const char* library_version =
    SAMEBITS_DETAIL_TEXT(SAMEBITS_VERSION_MAJOR, SAMEBITS_VERSION_MINOR, SAMEBITS_VERSION_PATCH);

/// Of docs/contract.md. Libraries with the same number give the same bits for the calls that both have.
inline constexpr int contract_version = 1;

}  // namespace samebits

#undef SAMEBITS_DETAIL_QUOTE
#undef SAMEBITS_DETAIL_TEXT
