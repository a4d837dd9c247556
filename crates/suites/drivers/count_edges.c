/* A QEMU plugin (API version 1) that counts how often each translated block runs straight after each other one.
   It prints a line for each pair: the address and length of both blocks, and the count. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

struct qemu_plugin_tb;
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*)(uint64_t, struct qemu_plugin_tb *));
void qemu_plugin_register_vcpu_tb_exec_cb(struct qemu_plugin_tb *, void (*)(unsigned, void *), int flags, void *);
void qemu_plugin_register_atexit_cb(uint64_t id, void (*)(uint64_t, void *), void *);
size_t qemu_plugin_tb_n_insns(const struct qemu_plugin_tb *);
uint64_t qemu_plugin_tb_vaddr(const struct qemu_plugin_tb *);

enum { NO_REGISTERS = 0, BUCKETS = 1 << 18 };
int qemu_plugin_version = 1;

static struct block {
    uint64_t address, length;
} start, *last = &start;

static struct edge {
    struct block *from, *to;
    uint64_t runs;
    struct edge *next;
} *buckets[BUCKETS];

static void entered(unsigned cpu, void *data) {
    struct block *block = data;
    struct edge **link = &buckets[(last->address * 31 + block->address) / 4 % BUCKETS];
    while (*link && ((*link)->from != last || (*link)->to != block))
        link = &(*link)->next;
    if (!*link) {
        *link = malloc(sizeof **link);
        **link = (struct edge){last, block, 0, 0};
    }
    (*link)->runs++;
    last = block;
}

static void translated(uint64_t id, struct qemu_plugin_tb *code) {
    struct block *block = malloc(sizeof *block);
    *block = (struct block){qemu_plugin_tb_vaddr(code), qemu_plugin_tb_n_insns(code)};
    qemu_plugin_register_vcpu_tb_exec_cb(code, entered, NO_REGISTERS, block);
}

static void finished(uint64_t id, void *unused) {
    for (size_t bucket = 0; bucket < BUCKETS; bucket++)
        for (struct edge *each = buckets[bucket]; each; each = each->next)
            fprintf(stderr, "edge %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 "\n",
                    each->from->address, each->from->length, each->to->address, each->to->length, each->runs);
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv) {
    qemu_plugin_register_vcpu_tb_trans_cb(id, translated);
    qemu_plugin_register_atexit_cb(id, finished, 0);
    return 0;
}
