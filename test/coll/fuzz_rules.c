/* A libFuzzer target for both parsers of rules files. A text either gives usable rules or names its fault. */
// fuzz: core/coll/rules*.c
// seed: 'rule-file-version-2\n1\n7 2\n2 1\n0 1 0 0\n3 2 # two\n0 2 0 0 4\n100 0 0 0\n'
// seed: '{"collectives": {"bcast": [{"rules": [{"alg": "ring", "seg_size": "1K"}, /* x */ {"alg": 3},]}]}}'
// seed: @etc/example-rules.*
#include "core/coll/rules_private.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

static const char *algorithm_name(mca_coll_operation operation, int number)
{
    static const char *const names[] = {"linear", "ring", "binomial"};
    return operation != MCA_COLL_GATHERV && number >= 1 && number <= 3 ? names[number - 1] : NULL;
}

static const mca_coll_component table = {.size = sizeof table, .algorithm_name = algorithm_name};
static const mca_component component = {.name = "tuned", .table = &table};

static void check_rules(const coll_block *block, mca_coll_operation operation)
{
    for (const coll_rule *rule = block->rules; rule && rule < block->rules + block->rule_count; rule++) {
        assert(rule->line > 0 && rule->min_bytes >= 0 && rule->choice.segment_bytes >= 0);
        assert(rule->choice.radix >= 0 && rule->choice.radix <= RULES_RADIX_LIMIT &&
               rule->choice.max_requests >= 0);
        assert(rule->choice.algorithm == 0 ||
               tenon_rules_algorithm_name(rule->component, operation, rule->choice.algorithm));
    }
}

static void parse_with(bool (*parse)(coll_rule_file *, const char *), const char *text)
{
    coll_rule_file file = {.path = "rules", .component = &component};
    bool is_good = parse(&file, text);
    assert(is_good == !file.problem);
    for (mca_coll_operation operation = 0; is_good && operation < MCA_COLL_OPERATIONS; operation++) {
        for (int i = 0; i < file.operations[operation].block_count; i++) {
            check_rules(&file.operations[operation].blocks[i], operation);
        }
    }
    tenon_rules_clear(&file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    char *text = strndup((const char *)data, bytes);
    parse_with(tenon_rules_parse_classic, text);
    parse_with(tenon_rules_parse_json, text);
    free(text);
    return 0;
}
