/* What the C forms return. They never throw. Link samebits::c. */
#ifndef SAMEBITS_INTEROP_STATUS_H
#define SAMEBITS_INTEROP_STATUS_H

#ifdef __cplusplus
extern "C" {
#endif

enum {
  SAMEBITS_OK = 0,
  /* An argument was refused, and nothing was written. */
  SAMEBITS_BAD_ARGUMENT = 1,
  SAMEBITS_NO_MEMORY = 2,
  /* Some rank's arguments were refused, or the ranks disagree. Every rank returns this, and nothing was written. */
  SAMEBITS_RANKS_FAILED = 3,
  SAMEBITS_OTHER_ERROR = 4
};

/* The cause of this thread's latest failure, or "" if there was none. */
const char* samebits_last_error(void); /* NOLINT(modernize-redundant-void-arg) */

#ifdef __cplusplus
}
#endif
#endif
