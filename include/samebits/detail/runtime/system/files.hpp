// Open files, on whichever system this is. Each has:
//
//   last_file_error()          why the latest of these calls failed; none after a read that met the end
//   system_file::to_read(path) which the file's replacement does not disturb, and which does not wait for a pipe
//   system_file::created(path) for writing; it fails with errc::file_exists rather than open an old one
//   is_open()
//   inspect(type, bytes)
//   read_at, write_at          how many bytes they moved, or -1. Threads may read at once
//   expect(offset, bytes)      a hint that those will be written
//   set_permissions(allowed)
//   close_as(own, target)      makes the contents last, and renames the file atomically
//   process_number()
#pragma once

#if defined(_WIN32)
#include "samebits/detail/runtime/system/windows_files.hpp"
#else
#include "samebits/detail/runtime/system/posix_files.hpp"
#endif
