/* Turns any flow graph into structured code, which is all that later stages know: they never see a label, a goto, or
 * a case that is not directly in its switch.
 *
 * The input is a function whose body may have NODE_LABEL and NODE_GOTO anywhere, with labels from 1 to `label_count`.
 * A variable may be declared anywhere, or nowhere. So a reader of SSA form needs no analysis of its own:
 *
 *   a basic block   a label, its statements, and a goto, a return, or an if or a switch whose branches are gotos
 *   a value         a declaration with an initializer, where it is computed
 *   a phi           a variable that is never declared. Each predecessor assigns to it before its branch, and the
 *                   block begins by declaring the phi's value as a copy of it
 *
 * The output has loops, ifs, and blocks that NODE_LEAVE jumps out of. Statements that hold no label stay as they are,
 * and no code is copied. Work-items that part at a branch meet again at the first block that both ways reach.
 * A cycle with several entries becomes a loop that begins with a switch on the entry to take. */
#ifndef SLUICE_LANG_FLOW_FLOW_H
#define SLUICE_LANG_FLOW_FLOW_H

#include "lang/compiler.h"

/* The effects of its callees must be known. New nodes come from `memory`, and nothing that lasts from `scratch`.
 * False if the result would be deeper than LIMIT_TREE_DEPTH. */
bool structure_function(arena *memory, arena *scratch, function *f);

/* Replaces each kernel by a copy in which as few pointers as may be are generic. */
void infer_spaces(compiler *c);

#endif
