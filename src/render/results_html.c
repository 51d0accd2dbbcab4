#include "render/results.h"

void results_write_html(const SiteResults *site, Text *out) {
    text_printf(out, "<!DOCTYPE html>\n<title>Training validation report</title>\n<h1>%s</h1>\n",
                site->passed ? "Passed" : "Failed");
}
