/* Loaded volumes, shared by all the scenes and threads of a process. A file, or a channel of one,
 * is loaded once however often it is named, and stays for the next scene while there is room. */
#ifndef MV_VOLUME_SHELF_H
#define MV_VOLUME_SHELF_H

#include "volume/stack.h"

typedef struct mv_shelf mv_shelf;

/* It keeps up to `budget` bytes, counting what is in use; that, it keeps regardless. */
mv_shelf *mv_shelf_create(size_t budget, mv_error *error);
/* After all its loans are closed. Takes NULL too. */
void mv_shelf_destroy(mv_shelf *shelf);

/* All that one scene has borrowed, which lasts until the loan is closed. Several threads may borrow
 * at once. Messages omit the path. */
typedef struct mv_loan mv_loan;

mv_loan *mv_loan_open(mv_shelf *shelf, mv_error *error);

/* Only its header is read. A file that has changed since it was last borrowed is read again. */
const mv_dataset *mv_borrow_dataset(mv_loan *loan, const char *path, const mv_read_options *options,
                                    mv_error *error);
const mv_stack *mv_borrow_stack(mv_loan *loan, const mv_dataset *dataset, mv_pick pick,
                                mv_form form, int threads, mv_error *error);
/* What is worked out from a stack that is on loan. */
const mv_stack *mv_borrow_derived(mv_loan *loan, const mv_stack *source, mv_derivation derivation,
                                  int threads, mv_error *error);

/* True the first time that anyone asks about this dataset with this `topic`, from 0 to 31. */
bool mv_loan_is_news(mv_loan *loan, const mv_dataset *dataset, int topic);

/* When all is borrowed: gives back the voxels that were only copied from. */
void mv_loan_settle(mv_loan *loan);
/* Takes NULL too. */
void mv_loan_close(mv_loan *loan);

#endif
