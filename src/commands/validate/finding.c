#include "commands/call.h"

size_t cvsconf_finding_count(const cvsconf_config *config) {
    return config ? config->loaded->findings.count : 0;
}

const cvsconf_finding *cvsconf_finding_at(const cvsconf_config *config, size_t index) {
    return index < cvsconf_finding_count(config) ? config->loaded->findings.items[index] : NULL;
}

cvsconf_severity cvsconf_finding_severity(const cvsconf_finding *finding) {
    return finding ? finding->severity : CVSCONF_NOTE;
}

const char *cvsconf_finding_rule(const cvsconf_finding *finding) {
    return finding ? finding->rule->name : NULL;
}

const char *cvsconf_finding_file(const cvsconf_finding *finding) {
    return finding ? finding->place.source->path : NULL;
}

const char *cvsconf_finding_pointer(const cvsconf_finding *finding) {
    return finding ? finding->place.pointer : NULL;
}

const char *cvsconf_finding_message(const cvsconf_finding *finding) {
    return finding ? finding->message : NULL;
}

const char *cvsconf_finding_note(const cvsconf_finding *finding) {
    return finding ? finding->note : NULL;
}

const char *cvsconf_finding_help(const cvsconf_finding *finding) {
    return finding ? finding->help : NULL;
}

size_t cvsconf_finding_line(const cvsconf_finding *finding) {
    return finding ? finding->from.line : 0;
}

size_t cvsconf_finding_column(const cvsconf_finding *finding) {
    return finding ? finding->from.column : 0;
}

size_t cvsconf_finding_end_line(const cvsconf_finding *finding) {
    return finding ? finding->to.line : 0;
}

size_t cvsconf_finding_end_column(const cvsconf_finding *finding) {
    return finding ? finding->to.column : 0;
}

bool cvsconf_finding_fixable(const cvsconf_finding *finding) {
    return finding && finding->edits;
}

bool cvsconf_finding_refused(const cvsconf_finding *finding) {
    return finding && finding->refused;
}

const cvsconf_fix_edit *cvsconf_finding_first_edit(const cvsconf_finding *finding) {
    return finding ? finding->edits : NULL;
}

const cvsconf_fix_edit *cvsconf_fix_edit_next(const cvsconf_fix_edit *edit) {
    return edit ? edit->next : NULL;
}

const char *cvsconf_fix_edit_file(const cvsconf_fix_edit *edit) {
    return edit ? edit->source->path : NULL;
}

size_t cvsconf_fix_edit_start(const cvsconf_fix_edit *edit) {
    return edit ? edit->start : 0;
}

size_t cvsconf_fix_edit_end(const cvsconf_fix_edit *edit) {
    return edit ? edit->end : 0;
}

const char *cvsconf_fix_edit_text(const cvsconf_fix_edit *edit) {
    return edit ? edit->text : NULL;
}
