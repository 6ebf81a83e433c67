/* Tables of functions, filled from a shared library at run time. */
#ifndef MV_BASE_LIBRARY_H
#define MV_BASE_LIBRARY_H

#include <limits.h>

#include "base/error.h"

typedef struct {
    const char *name;
    size_t offset; /* of its pointer in the table */
} mv_symbol;

/* Row macros for an X macro of functions. NVIDIA's headers rename many functions, such as
 * cuMemAlloc to cuMemAlloc_v2, so a name is expanded before it is quoted. Define MV_FUNCTION_TABLE
 * as the table's type before using MV_SYMBOL. */
#define MV_STRING(text) #text
#define MV_FUNCTION_POINTER(name) __typeof__(name) *name;
#define MV_SYMBOL(name) {MV_STRING(name), offsetof(MV_FUNCTION_TABLE, name)},

/* Opens the library from the first of `folders` that has it. The folders are separated by colons,
 * and an empty one stands for the system's search path. The library is never unloaded. */
void *mv_library_open(const char *folders, const char *name, mv_error *error);

/* Stores each symbol's address at its offset in `table`. Fails if a symbol is missing. */
bool mv_library_bind(void *library, const mv_symbol *symbols, size_t count, void *table,
                     mv_error *error);

/* The file that holds this code: the shared library, or else the program. False if it is unknown.
 */
bool mv_find_own_file(char path[PATH_MAX]);

#endif
