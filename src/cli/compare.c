/* mvrender compare A.png B.png */
#include <string.h>

#include "cli/commands.h"
#include "cli/json_output.h"

static bool print_json(const mv_comparison *found, mv_error *error) {
    const int(*sizes)[2] = found->sizes;
    cJSON *root = cJSON_CreateObject();
    bool ok = cJSON_AddBoolToObject(root, "match", found->passes) &&
              mv_json_add_comparison(root, found) &&
              mv_json_add_list(root, "size_a", (double[]){sizes[0][0], sizes[0][1]}, 2) &&
              mv_json_add_list(root, "size_b", (double[]){sizes[1][0], sizes[1][1]}, 2);
    return mv_write_json(NULL, "-", root, ok, error);
}

static bool print_result(const mv_options *options, const mv_comparison *found, mv_error *error) {
    if (options->wants_json)
        return print_json(found, error);
    char metrics[MV_COMPARISON_TEXT_BYTES];
    mv_comparison_describe(found, metrics);
    const char *verdict = found->pixels == 0 ? "same"
                          : found->passes    ? "close enough"
                                             : "different";
    if (!options->is_quiet)
        printf("%s: %s\n", verdict, metrics);
    return true;
}

static bool write_difference(const mv_options *options, const mv_picture pictures[2],
                             const mv_comparison *found, mv_error *error) {
    mv_picture difference;
    bool ok = mv_difference_picture(&pictures[0], &pictures[1], found, &difference, error) &&
              mv_png_write(options->diff, &difference.format, difference.rows,
                           &options->job.options.context, error);
    mv_picture_release(&difference);
    if (ok)
        mv_warn_of_ending(options->diff, &options->job.options.context);
    return ok;
}

bool mv_command_compare(mv_options *options, mv_error *error) {
    if (options->argument_count != 2)
        return mv_fail(error, "compare needs two pictures: mvrender compare A.png B.png");
    if (mv_is_standard_output(options->diff) && (options->wants_json || !options->is_quiet))
        return mv_fail(error, "--diff and the figures cannot both go to standard output; add "
                              "--quiet, or name a file");
    mv_picture pictures[2] = {0};
    mv_comparison found;
    bool ok = mv_picture_read(options->job.options.context.shared.guard, &pictures[0],
                              options->arguments[0], error) &&
              mv_picture_read(options->job.options.context.shared.guard, &pictures[1],
                              options->arguments[1], error) &&
              mv_compare(&pictures[0], &pictures[1], &options->tolerance,
                         &options->job.options.context, &found, error) &&
              (!options->diff || write_difference(options, pictures, &found, error)) &&
              print_result(options, &found, error);
    options->exit_code = ok && !found.passes;
    mv_picture_release(&pictures[0]);
    mv_picture_release(&pictures[1]);
    return ok;
}
