// The settings that change what SQL text means, beyond the values that it computes.
#pragma once

#include "sql/dialect.h"

#define SETTING_CHANGES_READING "a setting may change how its SQL is read"

// Whether the text of a SET, or of a list of settings, names one.
bool settings_change_reading(const Dialect *dialect, Text text);
// Whether a setting, in any dialect, is known to be about speed, limits, access or logging alone.
bool setting_changes_no_result(Text name);
// Whether dumps of databases give it this value, which it has anyway.
bool setting_is_default(Text name, Text value);
// Whether one of ClickHouse's is known to change nothing but speed, limits or values.
bool setting_is_plain(const Name *key);
