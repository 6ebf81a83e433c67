#include "cpu/isa.h"

#include "base/text.h"

#ifdef __x86_64__
#define ON_X86(feature, draw_tile) (__builtin_cpu_supports(feature) ? (draw_tile) : NULL)
#else
#define ON_X86(feature, draw_tile) NULL
#endif

bool mv_choose_isa(const char *name, mv_isa *isa, mv_error *error) {
    const mv_isa best_first[] = {
        {"avx512", ON_X86("avx512dq", mv_draw_tile_avx512)},
        {"avx2", ON_X86("avx2", mv_draw_tile_avx2)},
        {"generic", mv_draw_tile_generic},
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
