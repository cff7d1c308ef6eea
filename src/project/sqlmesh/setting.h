// A config's settings as a YAML tree, in which a symbol may stand for any part. A scalar that is
// one symbol without quotes is of no known type, so it may be a list or a map.
#pragma once

#include "files/yaml.h"
#include "template/object.h"

// The key of an entry that stands for any further entries of its map.
#define FURTHER_ENTRIES "..."

Hash setting_hash(const Yaml *tree);
bool setting_has_symbol(const Yaml *tree);
// Whether it is of no known type.
bool setting_is_unknown(const Yaml *tree);
// As yaml_get, but a part of what is not known is not known either.
const Yaml *setting_get(const Yaml *tree, const char *key);

Yaml *setting_scalar(Arena *arena, Text text, bool quoted);
Yaml *setting_unknown(Arena *arena, Text label, Hash hash);
Yaml *setting_container(Arena *arena, YamlKind kind);
void setting_add(Arena *arena, Yaml *map, Text key, const Yaml *value);

// Maps are merged key by key; otherwise `over` wins, unless it is absent.
const Yaml *setting_merge(Arena *arena, const Yaml *under, const Yaml *over);

// A new value of a template, as SQLMesh reads the YAML.
Object setting_object(Arena *arena, const Yaml *tree);
