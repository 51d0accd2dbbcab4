/* What the detector takes for a secret, and that the public functions hand out none. */
#include "base/secrets.h"
#include "support/support.h"

typedef struct {
    Surroundings where;
    const char *text;
    const char *masked; /* NULL if it stays as it is */
} Case;

static void check_cases(Arena *arena, const Case *cases, size_t count) {
    for (const Case *each = cases; each < cases + count; each++)
        assert_string_equal(secrets_masked_string(arena, each->text, each->where),
                            each->masked ? each->masked : each->text);
}

TEST(a_name_and_its_value_make_a_secret) {
    static const char *const secrets[][2] = {
        {"HF_TOKEN", "abc"},     {"container.env.WANDB_API_KEY", "abc"},
        {"SECRET_KEY", "a b"},   {"TOKEN_FOR_CI", "abc"},
        {"clientSecret", "abc"}, {"X-Api-Key", "abc"},
        {"PGPASSWORD", "1"},     {"pasword", "abc"},
        {"DB_PASS", "1234"},     {"password", "/Xy7!k"},
        {"password", "$ecret"},  {"password", "abc <changeme>"},
        {"password", "{abc}"},   {"API_KEY", "12345678901234567890123456789012"},
        {"MYSQL_PWD", "abc"},    {"AWS_SECRET_ACCESS_KEY", "/wJa1rXUtnFEMI/K7MDENG/bPxRfiCYMADEUPKEY"}};
    static const char *const others[][2] = {{"TOKENIZERS_PARALLELISM", "no"},
                                            {"hf_token_file", "token"},
                                            {"tokens_per_gpu", "abc"},
                                            {"max_tokens", "abc"},
                                            {"HF_TOKEN", "<changeme>"},
                                            {"HF_TOKEN", ""},
                                            {"HF_TOKEN", "/home/me/.token"},
                                            {"HF_TOKEN", "~/token"},
                                            {"HF_TOKEN", "{paths.shared}/token"},
                                            {"HF_TOKEN", "keys/hf.txt"},
                                            {"HF_TOKEN", "${HF_TOKEN}"},
                                            {"HF_TOKEN", "'$(cat /a/b)'"},
                                            {"DISABLE_IMPLICIT_TOKEN", "1"},
                                            {"USE_TOKEN", "False"},
                                            {"eos_token", "</s>"},
                                            {"password_file", "abc"},
                                            {"priv_key_file", "id_rsa"},
                                            {"moe_token_dispatcher_type", "alltoall"},
                                            {"NCCL_IB_PKEY", "0xffff"},
                                            {"ENABLE_FUSION_PASS", "1"},
                                            {"_password_comment", "ask for it"},
                                            {"passed", "abc"},
                                            {"PWD", "/workspace"},
                                            {"key", "MBS=1"}};
    for (size_t i = 0; i < COUNT_OF(secrets); i++) {
        if (!is_secret(secrets[i][0], secrets[i][1]))
            fail_test("%s=%s is a secret", secrets[i][0], secrets[i][1]);
    }
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        if (is_secret(others[i][0], others[i][1]))
            fail_test("%s=%s is no secret", others[i][0], others[i][1]);
    }
}

TEST(a_text_shows_its_own_secrets) {
    static const Case cases[] = {
        {IN_LOG, "docker run -e HF_TOKEN=abc -e A=1 img", "docker run -e HF_TOKEN=*** -e A=1 img"},
        {IN_LOG, "DB_PASSWORD=a b --c", "DB_PASSWORD=*** --c"},
        {IN_LOG, "-e 'HF_TOKEN=it'\\''s' -e A=1", "-e 'HF_TOKEN=*******' -e A=1"},
        {IN_LOG, "Namespace(api_key='abc', seed=1)", "Namespace(api_key='***', seed=1)"},
        {IN_LOG, "['--hf-token', 'abc', '--seed']", "['--hf-token', '***', '--seed']"},
        {IN_LOG, "{'HF_TOKEN': 'abc', 'A': 'b'}", "{'HF_TOKEN': '***', 'A': 'b'}"},
        {IN_LOG, "GET /a?token=abc&page=2", "GET /a?token=***&page=2"},
        {IN_LOG, "  wandb_api_key ...... abc", "  wandb_api_key ...... ***"},
        {IN_LOG, "Config param hf_access_token: abc", "Config param hf_access_token: ***"},
        {IN_LOG, "https://me:a/b@c@host/d@e", "https://********@host/d@e"},
        {IN_LOG, "wandb login abc", "wandb login ***"},
        {IN_LOG, "is hf_abcdefghijklmnopqrst.", "is hf_********************."},
        {IN_FILE, "{\"a\": \"{\\\"token\\\": \\\"abc\\\"}\", \"b\": 1}",
         "{\"a\": \"{\\\"token\\\": \\\"***\\\"}\", \"b\": 1}"},
        {IN_FILE, "{\"a\": \"--token abc\", \"b\": \"c\"}", "{\"a\": \"--token ***\", \"b\": \"c\"}"},
        {IN_FILE, "{\"password\": 12, \"b\": 1}", "{\"password\": **, \"b\": 1}"},
        {IN_FILE, "{\"token\": \"a\"b\", \"b\": 1}", "{\"token\": \"***\", \"b\": 1}"},
        {IN_FILE, "{\"token\": \"abc\n\"b\": 1}", "{\"token\": \"***\n\"b\": 1}"},
        {IN_MESSAGE, "cannot read HF_TOKEN=abc: no such file", "cannot read HF_TOKEN=***: no such file"},
    };
    check_cases(arena, cases, COUNT_OF(cases));
}

TEST(ordinary_text_stays) {
    static const char *const anywhere[] = {"backward pass: done",
                                           "PASS: all",
                                           "LocalTokenNotFoundError: Token is required",
                                           "cannot get a token: the file is missing",
                                           "/home/me/.hf_token: No such file",
                                           "max tokens: 4096, time per token: 12ms, Tokens/s/device: 4000.0",
                                           "hf_token_file=/home/me/.hf_token TOKENIZERS_PARALLELISM=false",
                                           "docker login --password-stdin registry.example",
                                           "HF_TOKEN= NEXT=1",
                                           "if token == other:",
                                           "https://host:8080/a@b docker://image:v1@sha256:abc",
                                           "{\"a\": \"Enter the password: \", \"b\": \"c\"}",
                                           "{\"training.token_per_gpu\": {\"kind\": \"min\"}}",
                                           "{\"hf_token\": \"\", \"b\": \"c\"}",
                                           "[\"/a/.hf_token:/root/.hf_token:ro\", \"b\"]"};
    for (size_t i = 0; i < COUNT_OF(anywhere); i++) {
        for (Surroundings where = IN_MESSAGE; where <= IN_LOG; where++)
            check_cases(arena, &(Case){where, anywhere[i], NULL}, 1);
    }
    static const Case messages[] = {{IN_MESSAGE, "\"HF_TOKEN\" is also on line 3", NULL},
                                    {IN_MESSAGE, "--unset \"a.password\": the config has no key \"a\"", NULL},
                                    {IN_MESSAGE, "did not set container.env.HF_TOKEN: only a config", NULL}};
    check_cases(arena, messages, COUNT_OF(messages));
}

TEST(a_known_secret_recurs_as_far_as_it_can_be_told_from_other_text) {
    secrets_learn(arena, bytes_of("{\"A_TOKEN\": \"Zq7'k\\\"9$Lm\", \"B_TOKEN\": \"a1b2c3d4e5f6g7h8i9j0k1l2m3n4\", "
                                  "\"password\": [\"sesame\", \"admin\", \"1\", \"hunter2\", \"ops2026x\"]}"));
    secrets_spare(arena, "ops2026x");
    static const Case cases[] = {
        {IN_MESSAGE, "'Zq7'\\''k\"9$Lm' Zq7%27k%229%24Lm", "'*************' ****************"},
        {IN_MESSAGE, "is \"a1b2c3d...\"", "is \"*******...\""},
        {IN_MESSAGE, "sesame hunter2 admin 1 ops2026x", NULL},
        {IN_LOG, "sesame -phunter2 admin 1 ops2026x", "****** -p******* admin 1 ops2026x"},
        {IN_LOG, "sesames /a/sesame/b sesame.py", NULL},
        {IN_LOG, "wrapped a1b2c3d4", "wrapped ********"},
        {IN_LOG, "| e5f6g7h8i9j0k1l2m3n4 |", "| ******************** |"},
    };
    check_cases(arena, cases, COUNT_OF(cases));
    Arena *later = arena_new();
    secrets_inherit(later, arena);
    check_cases(later, cases, COUNT_OF(cases));
    arena_free(later);
}

TEST(any_text_keeps_its_length_and_its_lines) {
    static const char *const pieces[] = {"token",  "password", "--token", "\"",    "'",    "\\",  ":",   "=",
                                         ",",      " ",        "\n",      "[",     "}",    "://", "@",   "hf_",
                                         "a1b2c3", "%",        "%C3",     "\\u00", "\xE2", "$",   "...", "\u201C"};
    Random random = {5};
    for (size_t i = 0; i < 20000; i++) {
        Arena *own = arena_new();
        const char *text = "";
        for (size_t count = random_below(&random, 12); count > 0; count--)
            text = str_concat(own, text, pieces[random_below(&random, COUNT_OF(pieces))], "");
        secrets_learn(own, bytes_of(text));
        const char *masked = secrets_masked_string(own, text, (Surroundings)(i % 3));
        assert_int_equal(strlen(masked), strlen(text));
        for (size_t at = 0; text[at]; at++)
            assert_true(masked[at] == text[at] || (masked[at] == '*' && text[at] != '\n'));
        arena_free(own);
    }
}

static const char *planned(Bench *bench, cvsconf_config *config, const char *pointer) {
    const cvsconf_value *plan;
    assert_int_equal(cvsconf_config_plan(bench->context, config, &plan), CVSCONF_OK);
    return cvsconf_value_text(cvsconf_value_at(plan, pointer));
}

TEST(findings_and_trees_are_masked) {
    Fixture fixture = fixture_read(arena, "megatron-single");
    fixture.config.content = with_value(arena, fixture.config.content, "/container/env/HF_TOKEN", "\"abc\"");
    cvsconf_config *config = load_fixture(bench, &fixture);
    assert_string_equal(planned(bench, config, "/config/container/env/HF_TOKEN"), "********");
    set_option(bench, CVSCONF_OPTION_REVEAL, "");
    assert_string_equal(planned(bench, config, "/config/container/env/HF_TOKEN"), "abc");
    set_option(bench, CVSCONF_OPTION_REVEAL, NULL);
    assert_string_equal(planned(bench, config, "/config/container/env/HF_TOKEN"), "********");

    fixture.config.content = with_value(arena, fixture.config.content, "/container/env/DB_PASSWORD", "7319");
    const cvsconf_finding *finding = cvsconf_finding_at(load_fixture(bench, &fixture), 0);
    assert_string_equal(cvsconf_finding_help(finding), "quote it: \"****\"");
    assert_null(strstr(cvsconf_finding_message(finding), "7319"));
    assert_string_equal(cvsconf_fix_edit_text(cvsconf_finding_first_edit(finding)), "\"");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        BENCH_TEST(a_name_and_its_value_make_a_secret),
        BENCH_TEST(a_text_shows_its_own_secrets),
        BENCH_TEST(ordinary_text_stays),
        BENCH_TEST(a_known_secret_recurs_as_far_as_it_can_be_told_from_other_text),
        BENCH_TEST(any_text_keeps_its_length_and_its_lines),
        BENCH_TEST(findings_and_trees_are_masked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
