/* The public functions that read a JSON tree. */
#include "cvsconf/cvsconf.h"
#include "document/json/json.h"

const cvsconf_value *cvsconf_value_at(const cvsconf_value *value, const char *pointer) {
    return pointer ? json_at(value, pointer) : NULL;
}

size_t cvsconf_value_count(const cvsconf_value *value) {
    return value ? value->count : 0;
}

const cvsconf_value *cvsconf_value_first(const cvsconf_value *value) {
    return json_first(value);
}

const cvsconf_value *cvsconf_value_next(const cvsconf_value *value) {
    return value ? value->next : NULL;
}

const char *cvsconf_value_key(const cvsconf_value *value) {
    return value ? value->key : NULL;
}

cvsconf_type cvsconf_value_type(const cvsconf_value *value) {
    return value ? value->type : CVSCONF_NULL;
}

const char *cvsconf_value_text(const cvsconf_value *value) {
    const cvsconf_type type = cvsconf_value_type(value);
    return type > CVSCONF_NULL && type < CVSCONF_ARRAY ? value->text : NULL;
}

double cvsconf_value_number(const cvsconf_value *value) {
    return value ? value->number : 0;
}
