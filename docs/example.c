/* Prints a config's findings, and then the key of each cell that it would run. */
#include <cvsconf/cvsconf.h>
#include <stdio.h>

static void print_findings(const cvsconf_config *config) {
    for (size_t i = 0; i < cvsconf_finding_count(config); i++) {
        const cvsconf_finding *finding = cvsconf_finding_at(config, i);
        printf("%s:%zu: %s [%s]\n", cvsconf_finding_file(finding), cvsconf_finding_line(finding),
               cvsconf_finding_message(finding), cvsconf_finding_rule(finding));
    }
}

static void print_cells(const cvsconf_value *plan) {
    const cvsconf_value *cells = cvsconf_value_at(plan, "/cells");
    for (const cvsconf_value *cell = cvsconf_value_first(cells); cell; cell = cvsconf_value_next(cell))
        printf("%s\n", cvsconf_value_text(cvsconf_value_at(cell, "/key")));
}

int main(int count, char **arguments) {
    cvsconf_context *context = cvsconf_context_new();
    cvsconf_config *config = NULL;
    const cvsconf_value *plan = NULL;
    int status = 2;
    if (cvsconf_load(context, count > 1 ? arguments[1] : "-", &config) == CVSCONF_OK) {
        print_findings(config);
        if (cvsconf_config_plan(context, config, &plan) == CVSCONF_OK)
            print_cells(plan);
        status = cvsconf_config_valid(config) ? 0 : 1;
    } else {
        (void)fprintf(stderr, "%s\n", cvsconf_error(context));
    }
    cvsconf_config_free(config);
    cvsconf_context_free(context);
    return status;
}
