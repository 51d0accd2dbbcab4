#include "type_name.h"

/* Without a default case, a new type is a compiler warning. */
const char *type_name(FieldType type) {
    switch (type) {
    case FIELD_STRING_OR_NUMBER:
        return "string or number";
    case FIELD_STRING:
        return "string";
    case FIELD_BOOL:
        return "bool";
    case FIELD_JSON_BOOL:
        return "true or false";
    case FIELD_BOOL_STRING:
        return "\"True\" or \"False\"";
    case FIELD_INT:
        return "int";
    case FIELD_NUMBER:
        return "number";
    case FIELD_COUNT:
        return "count";
    case FIELD_COUNT_STRING:
        return "count, quoted";
    case FIELD_SWITCH:
        return "switch";
    case FIELD_SCALAR:
        return "string, number or bool";
    case FIELD_STRING_OR_OBJECT:
        return "string or object";
    case FIELD_LIST:
        return "list";
    case FIELD_OBJECT:
        return "object";
    case FIELD_ANY:
        break;
    }
    return "any value";
}
