/* Site rules: which component and algorithm run a call. They are asked before priority. */
#pragma once

#include "framework/coll/coll.h"

/* Both are for a component's `open`. `component` is the caller's own name. */

/* Makes `choice` the first thing tried for an operation, because the named parameter says so. A
 * NULL component takes that back. */
void mca_coll_rules_force(mca_coll_operation operation, const char *component, const mca_coll_choice *choice,
                          const char *parameter);

/* Reads a rules file in either format. A rule that names no component is for `component`. A bad file stops
 * the job. */
void mca_coll_rules_load(const char *path, const char *component);
