/* What the fuzz targets share: a scratch folder that is the working directory and the root, so that
 * a fuzzed file can name nothing outside it. */
#ifndef MV_FUZZ_SANDBOX_H
#define MV_FUZZ_SANDBOX_H

#include "base/buffer.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* Cuts off what comes before the next line "--next--", or else all. */
mv_bytes take_part(mv_bytes *input);

/* Replaces a file of the scratch folder. */
void put_file(const char *name, mv_bytes content);

extern mv_file_guard *guard; /* its root is the scratch folder, once a file has been put there */

/* Aborts, which the fuzzer reports, unless the fact holds. */
void expect(bool holds, const char *fact, const char *detail);

/* Gives `ok` back. A failure must have left a message and an exit code in `error`. */
bool checked(bool ok, mv_error *error);

#endif
