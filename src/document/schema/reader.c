#include "document/schema/reader.h"

#include "base/limits.h"
#include "base/str.h"
#include "document/schema/convert.h"
#include "document/schema/keys.h"

/* An object while its members are read. */
typedef struct {
    Value *value;
    char *target;
    Value **tail;
    uint64_t written; /* a bit for each row of its block */
    bool sparse;      /* what is not written stays NULL */
} Object;

static void read_value(const Reader *reader, Value *value, void *target, bool sparse);

static Value *new_value(Arena *arena, const Field *field, const Value *owner, const JsonNode *node) {
    Value *value = arena_alloc(arena, sizeof *value);
    value->field = field;
    value->owner = owner;
    value->node = node;
    value->key = field->key || !node ? field->key : node->key;
    value->text = "";
    return value;
}

static Value **append(Value **tail, Value *value) {
    *tail = value;
    return &value->next;
}

Value *schema_value(Arena *arena, const Field *field, const Value *owner, const char *text) {
    Value *value = new_value(arena, field, owner, NULL);
    const cvsconf_type type = field->type == FIELD_JSON_BOOL ? CVSCONF_BOOL : CVSCONF_STRING;
    value->state = convert_text(arena, value, type, text) ? VALUE_DEFAULT : VALUE_FAULTY;
    return value;
}

static void read_default(Arena *arena, Value *value) {
    const Field *field = value->field;
    if (!field->fallback)
        return;
    value->state = VALUE_DEFAULT;
    if (field->type != FIELD_LIST) {
        convert_text(arena, value, CVSCONF_STRING, field->fallback);
        return;
    }
    Value **tail = &value->first;
    for (char *rest = field->fallback[0] ? arena_string(arena, field->fallback) : NULL; rest;)
        tail = append(tail, schema_value(arena, field->item, value, str_split(&rest, ',')));
}

Value *schema_default(Arena *arena, const Field *field) {
    Value *value = new_value(arena, field, NULL, NULL);
    read_default(arena, value);
    return value;
}

static Value *read_item(const Reader *reader, const Field *field, const Value *owner, const JsonNode *node) {
    Value *value = new_value(reader->diag->arena, field, owner, node);
    if (field->block)
        value->members = arena_alloc(reader->diag->arena, field->block->size);
    read_value(reader, value, value->members, true);
    return value;
}

static void read_member(const Reader *reader, Object *object, const Field *field, const JsonNode *node,
                        ValueState state) {
    Value *value = new_value(reader->diag->arena, field, object->value, node);
    value->state = state;
    *(Value **)(object->target + field->offset) = value;
    object->written |= UINT64_C(1) << (field - object->value->field->block->fields);
    object->tail = append(object->tail, value);
    read_value(reader, value, object->target + field->offset, object->sparse);
}

/* Returns whether some key is unknown. */
static bool read_known_members(const Reader *reader, Object *object) {
    const Field *field = object->value->field;
    bool unknown = false;
    JSON_EACH (member, object->value->node) {
        const Field *row = field_named(field, member->key);
        if (row)
            read_member(reader, object, row, member, VALUE_ABSENT);
        else if (json_is_comment(member))
            check_comment(reader, object->value, member);
        else if (field->item && !member->faulty_key)
            object->tail = append(object->tail, read_item(reader, field->item, object->value, member));
        else
            unknown = true;
    }
    return unknown;
}

/* Returns whether every key could be read: one that could not may be any that seems to be missing. */
static bool read_unknown_members(const Reader *reader, Object *object) {
    const Field *field = object->value->field;
    bool legible = true;
    JSON_EACH (member, object->value->node) {
        legible &= !member->faulty_key;
        if (member->faulty_key || field->item || json_is_comment(member) || field_named(field, member->key))
            continue;
        const Field *meant = report_unknown_key(reader, object->value, member, object->written);
        if (meant)
            read_member(reader, object, meant, member, VALUE_ABSENT);
    }
    return legible;
}

static void read_absent_members(const Reader *reader, Object *object, bool legible) {
    const Block *block = object->value->field->block;
    for (size_t i = 0; i < block->count; i++) {
        const Field *field = &block->fields[i];
        if (object->written >> i & 1)
            continue;
        const bool required = field->flags & FIELD_REQUIRED;
        if (required && legible) {
            const bool refused = checked_by_cvs_inside(object->value);
            finding_refused(report_missing(reader->diag, CVSCONF_ERROR, object->value, field,
                                           refused ? "CVS would refuse the file" : "the run would fail"),
                            refused);
        }
        read_member(reader, object, field, NULL, required || !legible ? VALUE_FAULTY : VALUE_ABSENT);
    }
}

static void read_object(const Reader *reader, Value *value, void *target, bool sparse) {
    Object object = {value, target, &value->first, 0, sparse};
    bool legible = value->state != VALUE_FAULTY;
    if (given(value) && read_known_members(reader, &object))
        legible = read_unknown_members(reader, &object);
    if (value->field->block) {
        *(Value **)target = value;
        if (!sparse)
            read_absent_members(reader, &object, legible);
    }
}

/* Items of one wrong type get the same finding. Once such findings are only counted, the items need no Value. */
static void read_list(const Reader *reader, Value *value) {
    const Field *field = value->field->item;
    Counter by_type[CVSCONF_OBJECT + 1] = {0};
    Value **tail = &value->first;
    JSON_EACH (item, value->node) {
        Counter *counter = &by_type[item->type];
        if (counter->count && !item->faulty) {
            ++*counter->count;
            if (counter->fixable)
                ++*counter->fixable;
            continue;
        }
        Value *read = read_item(reader, field, value, item);
        tail = append(tail, read);
        if (!usable(read) && !item->faulty && field->type == FIELD_STRING && item->type != CVSCONF_STRING)
            *counter = diag_counter(reader->diag, item->start);
    }
}

/* Each entry that is read takes far more memory than so few bytes should. */
static bool is_flooded(const Value *value) {
    const JsonNode *node = value->node;
    return node->count > LIMIT_SHORT_ENTRIES &&
           (node->end - node->start) / node->count < value->field->least_entry_bytes;
}

static bool check_container(const Reader *reader, const Value *value) {
    const Field *field = value->field;
    if (value->node->type != (field->type == FIELD_LIST ? CVSCONF_ARRAY : CVSCONF_OBJECT)) {
        report_wrong_type(reader, value);
        return false;
    }
    Arena *arena = reader->diag->arena;
    const bool too_many = field->most && value->node->count > field->most;
    if (!too_many && is_flooded(value)) {
        finding_help(diag_refusal(reader->diag, &RULE_LIMIT, value_place(arena, value),
                                  "%s has %u entries that are too short to be valid, past the limit of %d",
                                  value_name(arena, value), value->node->count, LIMIT_SHORT_ENTRIES),
                     "keep a few of them, and check again");
        return false;
    }
    if (!too_many)
        return true;
    finding_help(diag_refusal(reader->diag, &RULE_LIMIT, value_place(arena, value),
                              "%s has %u entries, past the limit of %lld", value_name(arena, value), value->node->count,
                              (long long)field->most),
                 "split it over several configs");
    return false;
}

static bool stands_for_absent(const Reader *reader, const Value *value) {
    return reader->null_is_absent && json_is(value->node, CVSCONF_NULL) && value->field->type >= FIELD_LIST &&
           !(value->field->flags & (FIELD_REQUIRED | FIELD_NEVER_NULL));
}

static void read_value(const Reader *reader, Value *value, void *target, bool sparse) {
    const FieldType type = value->field->type;
    if (value->node && !stands_for_absent(reader, value)) {
        const bool valid =
            !value->node->faulty && (type >= FIELD_LIST ? check_container(reader, value) : convert_node(reader, value));
        value->state = valid ? VALUE_GIVEN : VALUE_FAULTY;
    } else if (value->state != VALUE_FAULTY && type == FIELD_OBJECT) {
        value->state = VALUE_DEFAULT;
    } else if (value->state != VALUE_FAULTY) {
        read_default(reader->diag->arena, value);
    }
    if (type == FIELD_OBJECT)
        read_object(reader, value, target, sparse);
    else if (type == FIELD_LIST && given(value))
        read_list(reader, value);
}

void schema_read(const Reader *reader, const JsonNode *root, void *target) {
    read_value(reader, new_value(reader->diag->arena, reader->root, NULL, root), target, false);
}

Value *schema_read_item(const Reader *reader, const Field *field, const JsonNode *node) {
    return read_item(reader, field, NULL, node);
}
