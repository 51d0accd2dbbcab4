#include "document/json/syntax_rules.h"

const Rule RULE_ENCODING = {
    .name = "encoding",
    .severity = CVSCONF_ERROR,
    .summary = "a file that is not plain UTF-8",
    .why = "CVS reads its files as UTF-8 with Python's json, which refuses a byte order mark (BOM), UTF-16 and bytes "
           "of other encodings. Notepad and PowerShell write these without saying so.",
    .wrong = "a file saved as \"UTF-8 with BOM\" or \"Unicode\"",
    .right = "the same file saved as \"UTF-8\"",
    .evidence = {{"ROCm/cvs", "e846de8d", "cvs/lib/training/megatron/utils/training_config_loader.py", WAS_RUN},
                 {"ROCm/cvs", "dddd9143", "cvs/lib/utils/config_loader.py", ONLY_READ}},
};

const Rule RULE_JSON_SYNTAX = {
    .name = "json-syntax",
    .severity = CVSCONF_ERROR,
    .summary = "text that is not JSON",
    .why =
        "CVS stops at the first fault of grammar: a missing comma or bracket, text without quotes, a lone backslash, "
        "a leading zero, or a no-break space pasted from a web page.",
    .wrong = "\"iters\": 010\n\"enabled\": true",
    .right = "\"iters\": 10,\n\"enabled\": true",
    .evidence = {{"ROCm/cvs", "e846de8d", "cvs/lib/training/megatron/utils/training_config_loader.py", WAS_RUN},
                 {"ROCm/cvs", "dddd9143", "cvs/lib/utils/config_loader.py", ONLY_READ}},
};

const Rule RULE_JSON_COMMENT = {
    .name = "json-comment",
    .severity = CVSCONF_ERROR,
    .summary = "a comment in the style of C or of a shell",
    .why = "JSON has no comments. CVS ignores a root key that starts with an underscore, so that is where a remark "
           "goes.",
    .wrong = "\"gpu_name\": \"MI325X\", // rack 7",
    .right = "\"_comment\": \"rack 7\",\n\"gpu_name\": \"MI325X\",",
    .evidence = {{"ROCm/cvs", "e846de8d", "cvs/lib/training/megatron/utils/training_config_loader.py", WAS_RUN},
                 {"ROCm/cvs", "dddd9143", "cvs/lib/utils/config_loader.py", ONLY_READ}},
};

const Rule RULE_TRAILING_COMMA = {
    .name = "trailing-comma",
    .severity = CVSCONF_ERROR,
    .summary = "a comma after the last item",
    .why = "Deleting the last line of a list or block leaves a comma behind, and CVS refuses the file.",
    .wrong = "\"devices\": [\"/dev/kfd\", \"/dev/dri\",]",
    .right = "\"devices\": [\"/dev/kfd\", \"/dev/dri\"]",
    .evidence = {{"ROCm/cvs", "e846de8d", "cvs/lib/training/megatron/utils/training_config_loader.py", WAS_RUN},
                 {"ROCm/cvs", "dddd9143", "cvs/lib/utils/config_loader.py", ONLY_READ}},
};

const Rule RULE_JSON_QUOTES = {
    .name = "json-quotes",
    .severity = CVSCONF_ERROR,
    .summary = "single or curly quotes",
    .why = "Python prints single quotes, and word processors and chat programs curl double ones. JSON knows only "
           "straight double quotes.",
    .wrong = "\"gpu_name\": 'MI325X'",
    .right = "\"gpu_name\": \"MI325X\"",
    .evidence = {{"ROCm/cvs", "e846de8d", "cvs/lib/training/megatron/utils/training_config_loader.py", WAS_RUN},
                 {"ROCm/cvs", "dddd9143", "cvs/lib/utils/config_loader.py", ONLY_READ}},
};

const Rule RULE_PYTHON_LITERAL = {
    .name = "python-literal",
    .severity = CVSCONF_ERROR,
    .summary = "True, False or None",
    .why = "JSON spells these true, false and null, and CVS refuses any other spelling.",
    .wrong = "\"enforce_thresholds\": True",
    .right = "\"enforce_thresholds\": true",
    .evidence = {{"ROCm/cvs", "e846de8d", "cvs/lib/training/megatron/utils/training_config_loader.py", WAS_RUN},
                 {"ROCm/cvs", "dddd9143", "cvs/lib/utils/config_loader.py", ONLY_READ}},
};

const Rule RULE_UNSUPPORTED_JSON = {
    .name = "unsupported-json",
    .severity = CVSCONF_ERROR,
    .summary = "NaN, Infinity, a NUL character or a lone surrogate",
    .why = "Python's json loads these, but they are of no use in a config: a comparison with NaN is always false, and "
           "no path or command line can hold a NUL or half a character.",
    .wrong = "\"max_slope\": NaN",
    .right = "\"max_slope\": 0.0",
    .evidence = {{"ROCm/cvs", "e846de8d", "cvs/lib/training/megatron/utils/training_config_loader.py", WAS_RUN},
                 {"ROCm/cvs", "dddd9143", "cvs/lib/utils/config_loader.py", ONLY_READ}},
};

const Rule RULE_LIMIT = {
    .name = "limit",
    .severity = CVSCONF_ERROR,
    .summary = "input past one of cvsconf's limits",
    .why = "A file may have 16 MiB and 64 levels; a string, once resolved, 64 KiB, and all resolved strings together "
           "8 times the file, from 1 to 64 MiB; a sweep 100,000 cells; a cluster 100,000 nodes. What lies past a limit "
           "is not checked, so this "
           "cannot be ignored.",
    .wrong = "a log or a data set given as the config",
    .right = "the config",
};
