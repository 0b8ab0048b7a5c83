// What this copy of the library is.
#pragma once

namespace samebits {

/// Of docs/contract.md. Libraries with the same number give the same bits for the calls that both have.
inline constexpr int contract_version = 1;

}  // namespace samebits
