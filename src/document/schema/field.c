#include "document/schema/field.h"

#include "base/str.h"
#include "base/suggest.h"
#include "base/text.h"

const Field STRING_ITEM = {.type = FIELD_STRING};

const char *const OTHER_ROOT_KEYS[] = {"$schema", "username", "priv_key_file", "node_dict", NULL};

const char *const TRUE_WORDS[] = {"true", "1", "yes", "on", "t", "y", NULL};
const char *const FALSE_WORDS[] = {"false", "0", "no", "off", "f", "n", NULL};
const char *const FLAG_ON_WORDS[] = {"true", "1", "yes", "on", NULL};
const char *const FLAG_OFF_WORDS[] = {"false", "0", "no", "off", NULL};

/* Looking at every sibling of every unknown key is quadratic, so an object larger than any real one gets no rename. */
enum { MAX_SIBLINGS = 1000 };

const Field *field_named(const Field *object, const char *key) {
    for (size_t i = 0; object && object->block && i < object->block->count; i++) {
        if (str_equal(object->block->fields[i].key, key))
            return &object->block->fields[i];
    }
    return NULL;
}

const Field *field_of(const Field *root, const JsonNode *node) {
    if (!node->parent)
        return root;
    const Field *parent = field_of(root, node->parent);
    if (!parent)
        return NULL;
    const Field *field = node->key ? field_named(parent, node->key) : NULL;
    return field ? field : parent->item;
}

const char *field_nearest(const Field *object, const char *key) {
    Suggestion suggestion = {.word = key};
    for (size_t i = 0; object->block && i < object->block->count; i++)
        suggestion_offer(&suggestion, object->block->fields[i].key);
    return suggestion.best;
}

JsonNode *member_meant(const JsonNode *object, const char *key) {
    JsonNode *exact = json_get(object, key);
    if (exact)
        return exact;
    JSON_EACH (member, object) {
        if (member->key && !json_is_comment(member) && is_near_miss(member->key, key))
            return member;
    }
    return NULL;
}

bool is_sole_misspelling(const JsonNode *member, const Field *object, const char *key) {
    if (member->parent->count > MAX_SIBLINGS || !is_plain_typo(member->key, key))
        return false;
    JSON_EACH (other, member->parent) {
        if (other == member || json_is_comment(other) || !is_near_miss(other->key, key))
            continue;
        const bool known =
            field_named(object, other->key) || (object->misspelling_of && !object->misspelling_of(other->key));
        if (!known || str_equal(other->key, key))
            return false;
    }
    return true;
}

const char *field_advice(Arena *arena, const Field *field) {
    if (!field || !field->about)
        return "the value for your site";
    if (field->choices)
        return str_concat(arena, field->about, ": ", word_list(arena, field->choices, "or"));
    return field->example ? str_concat(arena, field->about, ", such as ", field->example) : field->about;
}
