#include "cpu/isa.h"

#include "base/text.h"

#ifdef MV_WITH_AVX2
#define IF_AVX2(function) (__builtin_cpu_supports("avx2") ? (function) : NULL)
#else
#define IF_AVX2(function) NULL
#endif
#ifdef MV_WITH_AVX512
#define IF_AVX512(function) (__builtin_cpu_supports("avx512bw") ? (function) : NULL)
#else
#define IF_AVX512(function) NULL
#endif

bool mv_choose_isa(const char *name, mv_isa *isa, mv_error *error) {
    const mv_isa best_first[] = {
        {"avx512", IF_AVX512(mv_draw_tile_avx512), IF_AVX512(mv_sample_opacity_avx512),
         IF_AVX512(mv_sample_slice_avx512)},
        {"avx2", IF_AVX2(mv_draw_tile_avx2), IF_AVX2(mv_sample_opacity_avx2),
         IF_AVX2(mv_sample_slice_avx2)},
        {"generic", mv_draw_tile_generic, mv_sample_opacity_generic, mv_sample_slice_generic},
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
