// A tree in a small part of its size, for keeping it between two passes. Unpacking costs a small
// share of parsing again.
#pragma once

#include "sql/ast.h"

typedef struct {
    const uint8_t *bytes; // NULL if there is no tree
    uint32_t count;       // of nodes
} PackedTree;

PackedTree tree_pack(Arena *arena, Arena *scratch, const Node *tree);
// Equal to the tree that was packed, but for the depths, which only the parser needs.
const Node *tree_unpack(Arena *arena, PackedTree packed);
