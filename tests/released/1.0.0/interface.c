/* The C interface of release 1.0.0. It compiles and links only while that interface holds. Never change a line. */
#include <cvsconf/cvsconf.h>

#define HOLDS(condition) _Static_assert(condition, #condition)

HOLDS(CVSCONF_NOTE == 0);
HOLDS(CVSCONF_WARNING == 1);
HOLDS(CVSCONF_ERROR == 2);

HOLDS(CVSCONF_OK == 0);
HOLDS(CVSCONF_NO_MEMORY == 1);
HOLDS(CVSCONF_BAD_ARGUMENT == 2);
HOLDS(CVSCONF_BAD_INPUT == 3);
HOLDS(CVSCONF_READ_FAILED == 4);
HOLDS(CVSCONF_WRITE_FAILED == 5);
HOLDS(CVSCONF_FILE_EXISTS == 6);
HOLDS(CVSCONF_UNSUPPORTED == 7);

HOLDS(CVSCONF_FORMAT_TEXT == 0);
HOLDS(CVSCONF_FORMAT_JSON == 1);
HOLDS(CVSCONF_FORMAT_GITHUB == 2);
HOLDS(CVSCONF_FORMAT_SARIF == 3);
HOLDS(CVSCONF_FORMAT_JUNIT == 4);
HOLDS(CVSCONF_FORMAT_MARKDOWN == 5);

HOLDS(CVSCONF_OPTION_USER == 0);
HOLDS(CVSCONF_OPTION_CLUSTER_FILE == 1);
HOLDS(CVSCONF_OPTION_NODES == 2);
HOLDS(CVSCONF_OPTION_SUITE == 3);
HOLDS(CVSCONF_OPTION_STRICT == 4);
HOLDS(CVSCONF_OPTION_IGNORE == 5);
HOLDS(CVSCONF_OPTION_GPU == 6);
HOLDS(CVSCONF_OPTION_SET == 7);
HOLDS(CVSCONF_OPTION_FORCE == 8);
HOLDS(CVSCONF_OPTION_HOST == 9);
HOLDS(CVSCONF_OPTION_WORLD == 10);
HOLDS(CVSCONF_OPTION_RANKS == 11);
HOLDS(CVSCONF_OPTION_GPUS_PER_NODE == 12);
HOLDS(CVSCONF_OPTION_LOGS == 13);
HOLDS(CVSCONF_OPTION_MARGIN == 14);
HOLDS(CVSCONF_OPTION_FIX == 15);
HOLDS(CVSCONF_OPTION_DIFF == 16);
HOLDS(CVSCONF_OPTION_CHANGED == 17);

HOLDS(CVSCONF_SINK_COLOR == 1);
HOLDS(CVSCONF_SINK_TERMINAL == 2);

HOLDS(CVSCONF_NULL == 0);
HOLDS(CVSCONF_BOOL == 1);
HOLDS(CVSCONF_NUMBER == 2);
HOLDS(CVSCONF_STRING == 3);
HOLDS(CVSCONF_ARRAY == 4);
HOLDS(CVSCONF_OBJECT == 5);

/* The one struct that a caller allocates. */
typedef struct {
    bool (*write)(void *user, const char *bytes, size_t size);
    void *user;
    unsigned flags;
} ReleasedSink;

#define SAME_MEMBER(name, type)                                                                                        \
    HOLDS(offsetof(cvsconf_sink, name) == offsetof(ReleasedSink, name) &&                                              \
          _Generic(((cvsconf_sink *)0)->name, type : 1, default : 0))
HOLDS(sizeof(cvsconf_sink) == sizeof(ReleasedSink));
SAME_MEMBER(write, bool (*)(void *, const char *, size_t));
SAME_MEMBER(user, void *);
SAME_MEMBER(flags, unsigned);

/* Each pointer has the released type, and makes the linker look for the symbol. */
const char *(*template_path_1_0)(size_t) = cvsconf_template_path;
cvsconf_status (*list_1_0)(cvsconf_context *, const char *, cvsconf_format, const cvsconf_sink *) = cvsconf_list;
cvsconf_status (*list_dirs_1_0)(cvsconf_context *, const char *, const cvsconf_sink *) = cvsconf_list_dirs;
cvsconf_status (*copy_1_0)(cvsconf_context *, const char *, const char *, const cvsconf_sink *) = cvsconf_copy;
cvsconf_status (*copy_all_1_0)(cvsconf_context *, const char *, const cvsconf_sink *) = cvsconf_copy_all;
cvsconf_status (*load_1_0)(cvsconf_context *, const char *, cvsconf_config **) = cvsconf_load;
cvsconf_status (*load_memory_1_0)(cvsconf_context *, const char *, const char *, size_t, const char *, size_t,
                                  cvsconf_config **) = cvsconf_load_memory;
void (*config_free_1_0)(cvsconf_config *) = cvsconf_config_free;
bool (*config_valid_1_0)(const cvsconf_config *) = cvsconf_config_valid;
const char *(*config_suite_1_0)(const cvsconf_config *) = cvsconf_config_suite;
cvsconf_status (*config_plan_1_0)(cvsconf_context *, cvsconf_config *, const cvsconf_value **) = cvsconf_config_plan;
size_t (*finding_count_1_0)(const cvsconf_config *) = cvsconf_finding_count;
const cvsconf_finding *(*finding_at_1_0)(const cvsconf_config *, size_t) = cvsconf_finding_at;
cvsconf_severity (*finding_severity_1_0)(const cvsconf_finding *) = cvsconf_finding_severity;
const char *(*finding_rule_1_0)(const cvsconf_finding *) = cvsconf_finding_rule;
const char *(*finding_file_1_0)(const cvsconf_finding *) = cvsconf_finding_file;
const char *(*finding_pointer_1_0)(const cvsconf_finding *) = cvsconf_finding_pointer;
const char *(*finding_message_1_0)(const cvsconf_finding *) = cvsconf_finding_message;
const char *(*finding_note_1_0)(const cvsconf_finding *) = cvsconf_finding_note;
const char *(*finding_help_1_0)(const cvsconf_finding *) = cvsconf_finding_help;
size_t (*finding_line_1_0)(const cvsconf_finding *) = cvsconf_finding_line;
size_t (*finding_column_1_0)(const cvsconf_finding *) = cvsconf_finding_column;
size_t (*finding_end_line_1_0)(const cvsconf_finding *) = cvsconf_finding_end_line;
size_t (*finding_end_column_1_0)(const cvsconf_finding *) = cvsconf_finding_end_column;
bool (*finding_refused_1_0)(const cvsconf_finding *) = cvsconf_finding_refused;
bool (*finding_fixable_1_0)(const cvsconf_finding *) = cvsconf_finding_fixable;
cvsconf_status (*write_findings_1_0)(cvsconf_context *, const cvsconf_config *, cvsconf_format,
                                     const cvsconf_sink *) = cvsconf_write_findings;
cvsconf_status (*write_plan_1_0)(cvsconf_context *, const cvsconf_config *, cvsconf_format,
                                 const cvsconf_sink *) = cvsconf_write_plan;
cvsconf_status (*validate_1_0)(cvsconf_context *, const char *const *, size_t, cvsconf_format, const cvsconf_sink *,
                               bool *) = cvsconf_validate;
const char *(*version_1_0)(void) = cvsconf_version;
cvsconf_context *(*context_new_1_0)(void) = cvsconf_context_new;
void (*context_free_1_0)(cvsconf_context *) = cvsconf_context_free;
cvsconf_status (*set_option_1_0)(cvsconf_context *, cvsconf_option, const char *) = cvsconf_set_option;
void (*set_notices_1_0)(cvsconf_context *, const cvsconf_sink *) = cvsconf_set_notices;
const char *(*error_1_0)(const cvsconf_context *) = cvsconf_error;
const char *(*suggest_1_0)(const char *, const char *const *) = cvsconf_suggest;
cvsconf_status (*mesh_new_1_0)(cvsconf_context *, const char *, const char *, cvsconf_mesh **) = cvsconf_mesh_new;
void (*mesh_free_1_0)(cvsconf_mesh *) = cvsconf_mesh_free;
size_t (*mesh_world_size_1_0)(const cvsconf_mesh *) = cvsconf_mesh_world_size;
size_t (*mesh_domain_count_1_0)(const cvsconf_mesh *) = cvsconf_mesh_domain_count;
bool (*mesh_crosses_nodes_1_0)(const cvsconf_mesh *) = cvsconf_mesh_crosses_nodes;
size_t (*mesh_domain_of_1_0)(const cvsconf_mesh *, size_t) = cvsconf_mesh_domain_of;
size_t (*mesh_place_of_1_0)(const cvsconf_mesh *, size_t) = cvsconf_mesh_place_of;
size_t (*mesh_member_1_0)(const cvsconf_mesh *, size_t, size_t) = cvsconf_mesh_member;
cvsconf_status (*write_mesh_1_0)(cvsconf_context *, const cvsconf_mesh *, cvsconf_format,
                                 const cvsconf_sink *) = cvsconf_write_mesh;
cvsconf_status (*gate_1_0)(cvsconf_context *, const cvsconf_config *, cvsconf_results **) = cvsconf_gate;
cvsconf_status (*judge_1_0)(cvsconf_context *, const cvsconf_config *, const char *, const char *const *,
                            const double *, size_t, cvsconf_results **) = cvsconf_judge;
void (*results_free_1_0)(cvsconf_results *) = cvsconf_results_free;
bool (*results_passed_1_0)(const cvsconf_results *) = cvsconf_results_passed;
cvsconf_status (*results_tree_1_0)(cvsconf_context *, cvsconf_results *, const cvsconf_value **) = cvsconf_results_tree;
cvsconf_status (*write_results_1_0)(cvsconf_context *, const cvsconf_results *, cvsconf_format,
                                    const cvsconf_sink *) = cvsconf_write_results;
cvsconf_status (*calibrate_1_0)(cvsconf_context *, const cvsconf_config *, const char *,
                                const cvsconf_sink *) = cvsconf_calibrate;
const char *(*rule_name_1_0)(size_t) = cvsconf_rule_name;
cvsconf_status (*explain_1_0)(cvsconf_context *, const char *, cvsconf_format, const cvsconf_sink *) = cvsconf_explain;
cvsconf_status (*write_schema_1_0)(cvsconf_context *, const char *, const cvsconf_sink *) = cvsconf_write_schema;
const cvsconf_value *(*value_at_1_0)(const cvsconf_value *, const char *) = cvsconf_value_at;
size_t (*value_count_1_0)(const cvsconf_value *) = cvsconf_value_count;
const cvsconf_value *(*value_first_1_0)(const cvsconf_value *) = cvsconf_value_first;
const cvsconf_value *(*value_next_1_0)(const cvsconf_value *) = cvsconf_value_next;
const char *(*value_key_1_0)(const cvsconf_value *) = cvsconf_value_key;
cvsconf_type (*value_type_1_0)(const cvsconf_value *) = cvsconf_value_type;
const char *(*value_text_1_0)(const cvsconf_value *) = cvsconf_value_text;
double (*value_number_1_0)(const cvsconf_value *) = cvsconf_value_number;

int main(void) {
    return version_1_0()[0] == '1' ? 0 : 1;
}
