#include "results/measure.h"

#include <math.h>

Measurement measurement_new(int64_t nodes) {
    Measurement measurement = {.nodes = nodes, .slope = NAN};
    for (size_t i = 0; i < METRIC_COUNT; i++)
        measurement.metrics[i] = NAN;
    return measurement;
}

static double first_of(double preferred, double otherwise) {
    return isnan(preferred) ? otherwise : preferred;
}

/* The first step pays for compiling, so it counts only if it is alone. */
static double mean(const Log *log, Figure figure) {
    double first = NAN, sum = 0;
    size_t count = 0;
    for (size_t i = 0; i < log->steps.count; i++) {
        const double value = step_figure(log, series_row(&log->steps, i), figure);
        if (isnan(first)) {
            first = value;
        } else if (!isnan(value)) {
            sum += value;
            count++;
        }
    }
    return count ? sum / (double)count : first;
}

static double last(const Log *log, Figure figure) {
    return first_of(log->last_average[figure].value, log->last[figure].value);
}

static void sift_down(double *heap, size_t at, size_t count) {
    const double value = heap[at];
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && heap[child + 1] > heap[child];
        if (heap[child] <= value)
            break;
        heap[at] = heap[child];
    }
    heap[at] = value;
}

/* A heap sort, since qsort() may take as much memory again. */
static void sort_in_place(double *values, size_t count) {
    for (size_t i = count / 2; i-- > 0;)
        sift_down(values, i, count);
    while (count-- > 1) {
        const double greatest = values[0];
        values[0] = values[count];
        values[count] = greatest;
        sift_down(values, 0, count);
    }
}

static double percentile(const double *sorted, size_t count, double share) {
    if (count == 0)
        return NAN;
    const double place = share * (double)(count - 1);
    const size_t below = (size_t)place;
    return below + 1 < count ? sorted[below] + (place - (double)below) * (sorted[below + 1] - sorted[below])
                             : sorted[below];
}

static void measure_step_times(double *metrics, const Log *log) {
    double *times = arena_array(log->steps.arena, log->steps.count, sizeof *times);
    size_t count = 0;
    for (size_t i = 0; i < log->steps.count; i++) {
        const Row *row = series_row(&log->steps, i);
        if (row->step > warm_up_steps(log) && !isnan(step_figure(log, row, TIME)))
            times[count++] = step_figure(log, row, TIME);
    }
    sort_in_place(times, count);
    metrics[STEP_TIME_P50_MS] = percentile(times, count, 0.5);
    metrics[STEP_TIME_P95_MS] = percentile(times, count, 0.95);
}

static void measure_megatron_lm(double *metrics, const Log *log) {
    metrics[THROUGHPUT_PER_GPU] = first_of(log->summary[TFLOPS], mean(log, TFLOPS));
    metrics[ELAPSED_TIME_PER_ITERATION] = first_of(log->summary[TIME], mean(log, TIME));
    metrics[TOKENS_PER_GPU] = log->summary[TOKENS];
    metrics[MEM_USAGE] = first_of(log->summary[MEMORY], last(log, MEMORY));
}

static void measure_primus(double *metrics, const Log *log) {
    metrics[THROUGHPUT_PER_GPU] = last(log, TFLOPS);
    metrics[ELAPSED_TIME_PER_ITERATION] = last(log, TIME);
    metrics[TOKENS_PER_GPU] = last(log, TOKENS);
    metrics[LM_LOSS] = mean(log, LOSS);
    metrics[GRAD_NORM] = mean(log, GRAD);
    metrics[HIP_MEM_USAGE_RATIO] = mean(log, HIP_RATIO);
    metrics[ROCM_MEM_USAGE_RATIO] = mean(log, ROCM_RATIO);
}

void measure(Measurement *measurement, const Log *log, const Config *config, const Job *job) {
    double *metrics = measurement->metrics;
    const ScalingBaseline *baseline = &config->common->scaling_baseline;
    const double nodes = (double)measurement->nodes;
    const double gpus = nodes * (double)config->common->gpus_per_node->integer;
    (megatron_job(job)->backend == BACKEND_PRIMUS ? measure_primus : measure_megatron_lm)(metrics, log);
    measurement->says_compute = log->says_compute;
    measurement->tokens_derived =
        isnan(metrics[TOKENS_PER_GPU]) && job->sequence && metrics[ELAPSED_TIME_PER_ITERATION] > 0;
    if (measurement->tokens_derived)
        metrics[TOKENS_PER_GPU] =
            (double)job->global_batch * (double)job->sequence * 1000 / (metrics[ELAPSED_TIME_PER_ITERATION] * gpus);
    if (baseline->tokens_per_sec_total->number > 0 && baseline->num_nodes->integer > 0)
        metrics[SCALING_EFFICIENCY_PCT] =
            100 * metrics[TOKENS_PER_GPU] * gpus /
            (baseline->tokens_per_sec_total->number * nodes / (double)baseline->num_nodes->integer);
    measure_step_times(metrics, log);
    measure_loss(measurement, log, config);
    for (size_t i = 0; i < METRIC_COUNT; i++)
        metrics[i] = isfinite(metrics[i]) ? metrics[i] : NAN;
}
