#include "library/state.h"

mv_caller_state mv_enter_library(mv_cuda_caller *cuda) {
    mv_caller_state state = {mv_enter_c_locale(), .cuda = cuda};
    /* A host that flushes denormals would change pixels, and one that traps NaN would be killed.
     * The threads that the library starts inherit the default too. */
    fegetenv(&state.floats);
    fesetenv(FE_DFL_ENV);
    state.cuda_context = cuda ? mv_cuda_current_context(cuda) : NULL;
    return state;
}

void mv_leave_library(const mv_caller_state *state) {
    if (state->cuda)
        mv_cuda_restore_context(state->cuda, state->cuda_context);
    fesetenv(&state->floats);
    mv_leave_c_locale(&state->locale);
}

bool mv_report(bool ok, const mv_error *error, mvrender_error *reported) {
    if (!ok && reported) {
        reported->fault = (mvrender_fault)error->fault;
        snprintf(reported->message, sizeof reported->message, "%s", error->message);
    }
    return ok;
}
