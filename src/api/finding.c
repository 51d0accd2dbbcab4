#include "api/api.h"

size_t cvsconf_finding_count(const cvsconf_config *config) {
    return config ? config->loaded->diag.count : 0;
}

const cvsconf_finding *cvsconf_finding_at(const cvsconf_config *config, size_t index) {
    return index < cvsconf_finding_count(config) ? config->loaded->diag.findings[index] : NULL;
}

cvsconf_severity cvsconf_finding_severity(const cvsconf_finding *finding) {
    return finding->severity;
}

const char *cvsconf_finding_rule(const cvsconf_finding *finding) {
    return rule_info(finding->rule)->name;
}

const char *cvsconf_finding_file(const cvsconf_finding *finding) {
    return finding->place.source->path;
}

const char *cvsconf_finding_pointer(const cvsconf_finding *finding) {
    return finding->place.pointer;
}

const char *cvsconf_finding_message(const cvsconf_finding *finding) {
    return finding->message;
}

const char *cvsconf_finding_note(const cvsconf_finding *finding) {
    return finding->note;
}

const char *cvsconf_finding_help(const cvsconf_finding *finding) {
    return finding->help;
}

size_t cvsconf_finding_line(const cvsconf_finding *finding) {
    return finding->from.line;
}

size_t cvsconf_finding_column(const cvsconf_finding *finding) {
    return finding->from.column;
}

size_t cvsconf_finding_end_line(const cvsconf_finding *finding) {
    return finding->to.line;
}

size_t cvsconf_finding_end_column(const cvsconf_finding *finding) {
    return finding->to.column;
}

bool cvsconf_finding_refused(const cvsconf_finding *finding) {
    return finding->refused;
}
