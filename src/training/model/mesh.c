#include "training/model/mesh.h"

enum { MAX_MEMBERS_SHOWN = 16, SHOWN_OF_MANY = 4 };

Domains domains_along(Mesh mesh, size_t axis) {
    Domains domains = {.mesh = mesh, .axis = &mesh.axes[axis], .world = 1, .stride = 1};
    for (size_t i = 0; i < mesh.axis_count; i++) {
        domains.world *= mesh.axes[i].size;
        domains.stride *= i > axis ? mesh.axes[i].size : 1;
    }
    domains.count = domains.world / domains.axis->size;
    return domains;
}

int64_t domain_member(const Domains *domains, int64_t domain, int64_t place) {
    const int64_t stride = domains->stride;
    const int64_t position = (domain / stride * domains->axis->size + place) * stride + domain % stride;
    return domains->mesh.rank_at ? domains->mesh.rank_at[position] : position;
}

static int64_t position_of(const Domains *domains, int64_t rank) {
    return domains->mesh.position_of ? domains->mesh.position_of[rank] : rank;
}

int64_t domain_of(const Domains *domains, int64_t rank) {
    const int64_t position = position_of(domains, rank), stride = domains->stride;
    return position / (stride * domains->axis->size) * stride + position % stride;
}

int64_t place_in_domain(const Domains *domains, int64_t rank) {
    return position_of(domains, rank) / domains->stride % domains->axis->size;
}

int64_t root_of(const Domains *domains, int64_t rank) {
    return domain_member(domains, domain_of(domains, rank), 0);
}

static bool crosses_nodes(const Domains *domains, int64_t domain) {
    const int64_t node = domain_member(domains, domain, 0) / domains->mesh.gpus_per_node;
    for (int64_t place = 1; place < domains->axis->size; place++) {
        if (domain_member(domains, domain, place) / domains->mesh.gpus_per_node != node)
            return true;
    }
    return false;
}

int64_t domains_crossing_nodes(const Domains *domains) {
    int64_t crossing = 0;
    for (int64_t domain = 0; domain < domains->count; domain++)
        crossing += crosses_nodes(domains, domain);
    return crossing;
}

void domain_describe(const Domains *domains, int64_t domain, Text *out) {
    const int64_t size = domains->axis->size;
    const int64_t shown = size > MAX_MEMBERS_SHOWN ? SHOWN_OF_MANY : size;
    for (int64_t place = 0; place < shown; place++) {
        text_add(out, place ? " " : "[");
        text_add_integer(out, domain_member(domains, domain, place));
    }
    if (shown < size)
        text_printf(out, " ... %lld", (long long)domain_member(domains, domain, size - 1));
    text_add_char(out, ']');
}
