#include "render/results.h"

void results_write_markdown(const SiteResults *site, Text *out) {
    text_printf(out, "# Training validation: %s\n", site->passed ? "passed" : "FAILED");
}
