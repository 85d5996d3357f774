/* Site rules as both file formats are read into them. */
#pragma once

#include "core/coll/rules.h"
#include "mca/framework.h"

/* docs/tuning.md states these. */
enum { RULES_FILE_LIMIT = 8 << 20, RULES_NESTING_LIMIT = 16, RULES_RADIX_LIMIT = 1 << 20 };

typedef enum coll_distribution {
    DISTRIBUTION_ANY,
    DISTRIBUTION_ONE_PER_NODE,
    DISTRIBUTION_SINGLE_NODE
} coll_distribution;

typedef struct coll_rule {
    int64_t min_bytes;
    int64_t max_bytes;
    const mca_component *component; /* NULL for the built-in choice */
    mca_coll_choice choice;
    int line;
} coll_rule;

typedef struct coll_block {
    int64_t min_ranks;
    int64_t max_ranks;
    coll_distribution distribution;
    coll_rule *rules;
    int rule_count;
} coll_block;

typedef struct coll_rule_file {
    const char *path;
    const mca_component *component; /* for rules that name none */
    struct {
        coll_block *blocks;
        int block_count;
    } operations[MCA_COLL_OPERATIONS];
    char *problem; /* the first fault found, as "PATH:LINE: cause" */
} coll_rule_file;

/* Each returns false, having set `problem`, unless the text is good. */
bool tenon_rules_parse_classic(coll_rule_file *file, const char *text);
bool tenon_rules_parse_json(coll_rule_file *file, const char *text);
void tenon_rules_clear(coll_rule_file *file);

/* For the parsers. The first returns false. */
bool tenon_rules_fail(coll_rule_file *file, int line, const char *format, ...) TENON_PRINTF(3, 4);
coll_block *tenon_rules_add_block(coll_rule_file *file, mca_coll_operation operation);
coll_rule *tenon_rules_add_rule(coll_block *block);

/* Sets the rule's algorithm from a name, or else from a number. It must be one of its component's. */
bool tenon_rules_set_algorithm(coll_rule_file *file, coll_rule *rule, mca_coll_operation operation,
                               const char *name, int64_t number);

/* NULL if the component has no algorithm with this number. */
const char *tenon_rules_algorithm_name(const mca_component *component, mca_coll_operation operation,
                                       int number);

/* What rules compare for a call: Open MPI's measure, which differs by operation. */
int64_t tenon_rules_measure(const mca_coll_call *call);

/* The rules in force. */
typedef struct coll_forced {
    const mca_component *component; /* NULL if nothing is forced */
    mca_coll_choice choice;
    const char *parameter;
} coll_forced;

extern coll_forced tenon_rules_forced[MCA_COLL_OPERATIONS];
extern coll_rule_file tenon_rules_file;

/* The first block that fits the call's team, or NULL. */
const coll_block *tenon_rules_find_block(const mca_coll_call *call);

/* A hash of all that decides the choice of module here, which must be equal on all ranks. */
uint64_t tenon_rules_digest(void);

/* The last choice made while an operation was steered. For tenon_tune. */
typedef struct coll_outcome {
    const mca_component *component;
    const char *algorithm;
    int64_t rule_bytes;
    bool was_forced;
} coll_outcome;
extern coll_outcome tenon_coll_last_outcome;
