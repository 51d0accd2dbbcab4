/* What release 1.1.0 added to the C interface. It compiles and links only while that holds. Never change a line. */
#include <cvsconf/cvsconf.h>

#define HOLDS(condition) _Static_assert(condition, #condition)

HOLDS(CVSCONF_FORMAT_HTML == 6);
HOLDS(CVSCONF_OPTION_BASELINE == 18);
HOLDS(CVSCONF_OPTION_RUN_LOGS == 19);
HOLDS(CVSCONF_OPTION_VALUES == 20);
HOLDS(CVSCONF_OPTION_UNSET == 21);
HOLDS(CVSCONF_OPTION_ADD_CELL == 22);
HOLDS(CVSCONF_OPTION_REMOVE_CELL == 23);
HOLDS(CVSCONF_CHOICES_SUITE == 0);
HOLDS(CVSCONF_CHOICES_GPU == 1);
HOLDS(CVSCONF_CHOICES_SCHEMA == 2);

cvsconf_status (*copy_several_1_1)(cvsconf_context *, const char *const *, size_t, const char *,
                                   const cvsconf_sink *) = cvsconf_copy_several;
const cvsconf_fix_edit *(*finding_first_edit_1_1)(const cvsconf_finding *) = cvsconf_finding_first_edit;
const cvsconf_fix_edit *(*fix_edit_next_1_1)(const cvsconf_fix_edit *) = cvsconf_fix_edit_next;
const char *(*fix_edit_file_1_1)(const cvsconf_fix_edit *) = cvsconf_fix_edit_file;
size_t (*fix_edit_start_1_1)(const cvsconf_fix_edit *) = cvsconf_fix_edit_start;
size_t (*fix_edit_end_1_1)(const cvsconf_fix_edit *) = cvsconf_fix_edit_end;
const char *(*fix_edit_text_1_1)(const cvsconf_fix_edit *) = cvsconf_fix_edit_text;
cvsconf_status (*write_line_1_1)(cvsconf_context *, const char *, const cvsconf_sink *) = cvsconf_write_line;
const char *(*choice_1_1)(cvsconf_choices, size_t) = cvsconf_choice;
cvsconf_status (*diagnose_1_1)(cvsconf_context *, const char *const *, size_t, cvsconf_diagnosis **) = cvsconf_diagnose;
void (*diagnosis_free_1_1)(cvsconf_diagnosis *) = cvsconf_diagnosis_free;
size_t (*diagnosis_failed_runs_1_1)(const cvsconf_diagnosis *) = cvsconf_diagnosis_failed_runs;
bool (*diagnosis_complete_1_1)(const cvsconf_diagnosis *) = cvsconf_diagnosis_complete;
cvsconf_status (*diagnosis_tree_1_1)(cvsconf_context *, cvsconf_diagnosis *,
                                     const cvsconf_value **) = cvsconf_diagnosis_tree;
cvsconf_status (*write_diagnosis_1_1)(cvsconf_context *, const cvsconf_diagnosis *, cvsconf_format,
                                      const cvsconf_sink *) = cvsconf_write_diagnosis;
cvsconf_status (*edit_1_1)(cvsconf_context *, const char *const *, size_t, const cvsconf_sink *) = cvsconf_edit;
cvsconf_status (*layouts_new_1_1)(cvsconf_context *, const cvsconf_config *, cvsconf_layouts **) = cvsconf_layouts_new;
void (*layouts_free_1_1)(cvsconf_layouts *) = cvsconf_layouts_free;
const cvsconf_value *(*layouts_tree_1_1)(const cvsconf_layouts *) = cvsconf_layouts_tree;
cvsconf_status (*write_layouts_1_1)(cvsconf_context *, const cvsconf_layouts *, cvsconf_format,
                                    const cvsconf_sink *) = cvsconf_write_layouts;
cvsconf_status (*migrate_1_1)(cvsconf_context *, const char *const *, size_t, const char *,
                              const cvsconf_sink *) = cvsconf_migrate;
cvsconf_status (*gate_paths_1_1)(cvsconf_context *, const char *const *, size_t,
                                 cvsconf_results **) = cvsconf_gate_paths;
bool (*results_complete_1_1)(const cvsconf_results *) = cvsconf_results_complete;
cvsconf_status (*calibrate_runs_1_1)(cvsconf_context *, const cvsconf_config *, const char *, const cvsconf_sink *,
                                     cvsconf_calibration **) = cvsconf_calibrate_runs;
const cvsconf_value *(*calibration_tree_1_1)(const cvsconf_calibration *) = cvsconf_calibration_tree;
void (*calibration_free_1_1)(cvsconf_calibration *) = cvsconf_calibration_free;
