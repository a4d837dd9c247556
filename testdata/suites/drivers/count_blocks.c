/* A QEMU plugin (API version 1) that prints each translated block's address, length and number of runs. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

struct qemu_plugin_tb;
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*)(uint64_t, struct qemu_plugin_tb *));
void qemu_plugin_register_vcpu_tb_exec_inline(struct qemu_plugin_tb *, int operation, void *counter, uint64_t amount);
void qemu_plugin_register_atexit_cb(uint64_t id, void (*)(uint64_t, void *), void *);
size_t qemu_plugin_tb_n_insns(const struct qemu_plugin_tb *);
uint64_t qemu_plugin_tb_vaddr(const struct qemu_plugin_tb *);

enum { ADD_U64 = 0 };
int qemu_plugin_version = 1;

static struct record {
    uint64_t address, length, runs;
    struct record *next;
} *records;

static void translated(uint64_t id, struct qemu_plugin_tb *block) {
    struct record *record = malloc(sizeof *record);
    *record = (struct record){qemu_plugin_tb_vaddr(block), qemu_plugin_tb_n_insns(block), 0, records};
    records = record;
    qemu_plugin_register_vcpu_tb_exec_inline(block, ADD_U64, &record->runs, 1);
}

static void finished(uint64_t id, void *unused) {
    for (struct record *each = records; each; each = each->next)
        fprintf(stderr, "block %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", each->address, each->length, each->runs);
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv) {
    qemu_plugin_register_vcpu_tb_trans_cb(id, translated);
    qemu_plugin_register_atexit_cb(id, finished, 0);
    return 0;
}
