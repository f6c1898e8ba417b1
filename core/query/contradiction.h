/* Finds terms that both require and exclude one type. Each function returns one of them, or NULL.
 */
#ifndef WF_CONTRADICTION_H
#define WF_CONTRADICTION_H

#include "core/query/tree.h"

/* Two that must hold together, with no aspect between them. For a tree whose aspects have yet to
 * be overruled, so that a faulty aspect is faulty wherever it is used. */
const wf_clause *wf_contradiction_in_list(const wf_tree *tree);

/* Those, in any lists, by which the tree can fit neither with a type nor without it. For a tree
 * whose aspects have been overruled. */
const wf_clause *wf_contradiction_in_tree(const wf_tree *tree);

#endif
