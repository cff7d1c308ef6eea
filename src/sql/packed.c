// Nodes follow one another, parents first. Each is its kind, a byte that says which parts follow,
// its flags, its name, and its start (from the previous start) and length. A name is its address,
// or its slot among the recent names, of which packing and unpacking keep the same table.
#include "sql/packed.h"

enum {
    HAS_FLAGS = 1 << 0,
    HAS_NAME = 1 << 1,
    HAS_CHILD = 1 << 2,
    HAS_NEXT = 1 << 3,
    HAS_RECENT_NAME = 1 << 4,
    RECENT_NAMES = UINT8_MAX + 1,
    LONGEST_NUMBER = 5,
    LONGEST_NODE = 2 + sizeof(const Name *) + 3 * (size_t)LONGEST_NUMBER,
};

typedef struct {
    uint8_t *at;
    uint32_t start;
    const Name *recent[RECENT_NAMES];
} Packer;

typedef struct {
    const uint8_t *at;
    uint32_t start;
    Node *unused;
    const Name *recent[RECENT_NAMES];
} Unpacker;

static inline uint8_t slot_of(const Name *name) {
    return (uint8_t)((uint64_t)(uintptr_t)name * 0x9E3779B97F4A7C15U >> 56);
}

// Seven bits to a byte. A start that moves backwards wraps around.
static inline uint8_t *put_number(uint8_t *at, uint32_t number) {
    for (; number >= 0x80; number >>= 7) {
        *at++ = (uint8_t)(number | 0x80);
    }
    *at++ = (uint8_t)number;
    return at;
}

static inline uint32_t take_number(Unpacker *unpacker) {
    uint32_t number = *unpacker->at & 0x7FU;
    for (unsigned shift = 7; *unpacker->at++ & 0x80; shift += 7) {
        number |= (*unpacker->at & 0x7FU) << shift;
    }
    return number;
}

static uint32_t count_nodes(const Node *node) {
    uint32_t count = 1;
    EACH_CHILD (child, node) {
        count += child->first ? count_nodes(child) : 1;
    }
    return count;
}

static void pack(Packer *packer, const Node *node, bool has_next) {
    uint8_t *at = packer->at;
    *at++ = node->kind;
    uint8_t slot = slot_of(node->name);
    unsigned naming = !node->name                          ? 0
                      : packer->recent[slot] == node->name ? HAS_RECENT_NAME
                                                           : HAS_NAME;
    *at++ = (uint8_t)((node->flags ? HAS_FLAGS : 0) | naming | (node->first ? HAS_CHILD : 0) |
                      (has_next ? HAS_NEXT : 0));
    at = node->flags ? put_number(at, node->flags) : at;
    if (naming == HAS_RECENT_NAME) {
        *at++ = slot;
    } else if (naming == HAS_NAME) {
        memcpy(at, (const void *)&node->name, sizeof(const Name *));
        at += sizeof(const Name *);
        packer->recent[slot] = node->name;
    }
    at = put_number(at, node->start - packer->start);
    packer->at = put_number(at, node->end - node->start);
    packer->start = node->start;
    EACH_CHILD (child, node) {
        pack(packer, child, child->next);
    }
}

PackedTree tree_pack(Arena *arena, Arena *scratch, const Node *tree) {
    uint32_t count = count_nodes(tree);
    uint8_t *bytes = arena_take(scratch, (size_t)count * LONGEST_NODE);
    Packer packer = {.at = bytes};
    pack(&packer, tree, false);
    return (PackedTree){arena_copy(arena, bytes, (size_t)(packer.at - bytes)), count};
}

// Unpacks a node and its later siblings, and returns the last of them.
static Node *unpack(Unpacker *unpacker) {
    for (;;) {
        Node *node = unpacker->unused++;
        *node = (Node){.kind = *unpacker->at++};
        uint8_t parts = *unpacker->at++;
        node->flags = parts & HAS_FLAGS ? (uint16_t)take_number(unpacker) : 0;
        if (parts & HAS_RECENT_NAME) {
            node->name = unpacker->recent[*unpacker->at++];
        } else if (parts & HAS_NAME) {
            memcpy((void *)&node->name, unpacker->at, sizeof(const Name *));
            unpacker->at += sizeof(const Name *);
            unpacker->recent[slot_of(node->name)] = node->name;
            __builtin_prefetch(&node->name->lower);
        }
        node->start = unpacker->start += take_number(unpacker);
        node->end = node->start + take_number(unpacker);
        if (parts & HAS_CHILD) {
            node->first = unpacker->unused;
            node->last = unpack(unpacker);
        }
        if (!(parts & HAS_NEXT)) {
            return node;
        }
        node->next = unpacker->unused;
    }
}

const Node *tree_unpack(Arena *arena, PackedTree packed) {
    Unpacker unpacker = {.at = packed.bytes,
                         .unused = arena_take(arena, packed.count * sizeof(Node))};
    return unpack(&unpacker);
}
