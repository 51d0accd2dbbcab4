/* The caller's sink refuses each of a job's writes in turn. A job that writes files tells of them afterwards, and
 * then must not fail. */
#include "disk.h"

TEST(each_write_is_refused) {
    static Outcome outcome;
    const Course course = course_of(arena, bench->data);
    const int descriptors = count_descriptors();
    assert_true(course.outcome->writes > 0);
    for (size_t refused = 1; refused <= course.outcome->writes; refused++) {
        outcome.refused_write = refused;
        job_run(course.job, &outcome);
        assert_int_equal(outcome.status, course.job->destination ? CVSCONF_OK : CVSCONF_WRITE_FAILED);
        assert_contains(outcome.error, course.job->destination ? "" : "write");
        assert_int_equal(outcome.writes, refused);
        assert_int_equal(count_descriptors(), descriptors);
        assert_string_equal(disk_state(arena), course.after);
        job_reset(course.job);
    }
}

int main(int count, char **arguments) {
    return test_named_job(count, arguments, each_write_is_refused);
}
