#include "cpu/isa.h"

#include "base/text.h"

#ifdef __x86_64__
#define ON_X86(feature, function) (__builtin_cpu_supports(feature) ? (function) : NULL)
#else
#define ON_X86(feature, function) NULL
#endif

bool mv_choose_isa(const char *name, mv_isa *isa, mv_error *error) {
    const mv_isa best_first[] = {
        {"avx512", ON_X86("avx512bw", mv_draw_tile_avx512), ON_X86("avx512bw", mv_probe_avx512)},
        {"avx2", ON_X86("avx2", mv_draw_tile_avx2), ON_X86("avx2", mv_probe_avx2)},
        {"generic", mv_draw_tile_generic, mv_probe_generic},
    };
    int row = 0;
    if (!name) {
        while (!best_first[row].draw_tile)
            row++;
    } else if (!mv_names_choose(MV_NAMES(best_first), "instruction set", name, &row, error)) {
        return false;
    }
    *isa = best_first[row];
    return isa->draw_tile || mv_fail_machine(error, "this processor does not have %s", isa->name);
}
