// The SQL that a page shows. Equal pieces, such as a file that defines many tables, are stored
// once.
#pragma once

#include "files/document.h"
#include "lineage/resolved.h"

typedef struct {
    uint32_t index;
    const char *path;
    uint32_t line;
    Text text;
} Piece;

typedef struct {
    Arena *arena;
    VECTOR(const Piece *) pieces;
    Map by_content;
} PieceTable;

typedef struct {
    Span span;
    const Piece *piece;
} ListingPart;

// One side of a model as the user wrote it: its definition, then statements that stand elsewhere.
typedef struct {
    VECTOR(ListingPart) parts;
    bool cut; // it was too long to keep whole
} Listing;

// Empty for NULL, and for a table that the project does not declare.
Listing listing_of(PieceTable *table, const Resolved *model);

// Writes the span as three numbers: its part, and its start and end there in bytes. Writes nothing
// if the listing does not hold it, or if it is a whole part and so points at nothing.
void listing_write_mark(const Listing *listing, Document *document, Span span);
void listing_write(const Listing *listing, Document *document, const char *key);
void piece_table_write(const PieceTable *table, Document *document, const char *key);
