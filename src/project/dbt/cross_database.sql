{# dbt's cross-database macros. Each renders the SQL tokens that the adapter of its prefix renders,
   odd ones included. The loader makes a dispatching NAME from the signature of each default__NAME
   and passes every argument by position. A macro calls a public one only where dbt's result
   follows a project's override of it. Names that start with lineage_ are private. #}

{# Helpers that several adapters share #}
{% macro lineage_type(name) %}{{ dbt.lineage_types().get(name, name) }}{% endmacro %}
{% macro lineage_optional(clause) %}{% if clause %} {{ clause }}{% endif %}{% endmacro %}
{% macro lineage_within(order) %}{% if order %} within group ({{ order }}){% endif %}{% endmacro %}
{% macro lineage_array_agg(value, order) -%}
  array_agg({{ value }}{{ dbt.lineage_optional(order) }}){% endmacro %}
{% macro lineage_array_join(array, by, limit) -%}
  array_join({% if limit %}slice({{ array }}, 1, {{ limit }}){% else %}{{ array }}{% endif %},
    {{ by }}){% endmacro %}
{% macro lineage_append(a, x) %}{{ dbt.array_concat(a, dbt.array_construct([x])) }}{% endmacro %}
{% macro lineage_unless_empty(n, s) %}case when {{ n }} = 0 then '' else {{ s }} end{% endmacro %}
{% macro lineage_right(text, count) -%}
  {{ dbt.lineage_unless_empty(count, 'substr(' ~ text ~ ', -1 * (' ~ count ~ '))') }}{% endmacro %}
{% macro lineage_from_end(text, by, part, first) -%}
  length({{ text }}) - length(replace({{ text }}, {{ by }}, '')) + {{ first + 1 }} + {{ part }}
{%- endmacro %}
{% macro lineage_split_part(text, by, part) -%}
  split_part({{ text }}, {{ by }},
    {{ dbt.lineage_from_end(text, by, part, 1) if part < 0 else part }}){% endmacro %}
{% macro lineage_unquoted(x) %}{{ x.strip('"').strip("'") if x is string else x }}{% endmacro %}
{% macro lineage_iso_date(year, month, day) -%}
  {{ year }}-{{ '%02d' | format(month) }}-{{ '%02d' | format(day) }}{% endmacro %}
{% macro lineage_bad_part(part) -%}
  {% do exceptions.raise_compiler_error(target.type ~ ' does not take the date part ' ~ part) %}
{%- endmacro %}
{% macro lineage_week_boundary(start, end, start_day, end_day) -%}
  case when {{ start_day }} <= {{ end_day }}
    then case when {{ start }} <= {{ end }} then 0 else -1 end
    else case when {{ start }} <= {{ end }} then 1 else 0 end end{% endmacro %}
{% macro lineage_weeks(start, end, divide) -%}
  ({{ dbt.datediff(start, end, 'day') }} {{ divide }} 7 + {{ dbt.lineage_week_boundary(start, end,
    "date_part('dow', (" ~ start ~ ")::timestamp)",
    "date_part('dow', (" ~ end ~ ")::timestamp)") }}){% endmacro %}
{% macro lineage_period_end(date, part, step, count) -%}
  {{ dbt.dateadd('day', '-1', dbt.dateadd(step, count, dbt.date_trunc(part, date))) }}{% endmacro %}
{% macro lineage_last_day(date, part) -%}
  {% if part == 'quarter' %}cast({{ dbt.lineage_period_end(date, part, 'month', '3') }} as date)
  {%- else %}{{ dbt.default_last_day(date, part) }}{% endif %}{% endmacro %}
{% macro lineage_fetch(query) -%}
  {{ return(run_query(query).rows[0][0] | int if execute else 1) }}{% endmacro %}
{% macro lineage_count_to(bound, bits, numbers, columns) -%}
  {% set n = dbt.get_powers_of_two(bound) -%}
  with {{ bits }} as (select 0 as generated_number union all select 1),
  {{ numbers }} as (
    select {% for i in range(n) %}p{{ i }}.generated_number * power(2, {{ i }}) + {% endfor %}1
      as generated_number
    from {% for i in range(n) %}{{ bits }} as p{{ i }}{{ '' if loop.last else ' cross join ' }}
    {%- endfor %})
  select {{ columns }} from {{ numbers }} where generated_number <= {{ bound }}{% endmacro %}
{% macro lineage_periods(name, series, order, part, start) -%}
  with {{ name }} as ({{ series }}),
  all_periods as (
    select ({{ dbt.dateadd(part, 'row_number() over (order by ' ~ order ~ ') - 1', start) }})
      as date_{{ part }}
    from {{ name }}){% endmacro %}
{% macro lineage_spine(part, count, start, end) -%}
  {{ dbt.lineage_periods('rawdata', dbt.generate_series(count), 1, part, start) }},
  filtered as (select * from all_periods where date_{{ part }} <= {{ end }})
  select * from filtered{% endmacro %}

{# Default #}
{% macro default__lineage_types() %}{{ return({'string': 'TEXT'}) }}{% endmacro %}
{% macro default__type_bigint() %}{{ dbt.lineage_type('bigint') }}{% endmacro %}
{% macro default__type_boolean() %}{{ dbt.lineage_type('boolean') }}{% endmacro %}
{% macro default__type_float() %}{{ dbt.lineage_type('float') }}{% endmacro %}
{% macro default__type_int() %}{{ dbt.lineage_type('integer') }}{% endmacro %}
{% macro default__type_numeric() %}numeric(28,6){% endmacro %}
{% macro default__type_string() %}{{ dbt.lineage_type('string') }}{% endmacro %}
{% macro default__type_timestamp() %}{{ dbt.lineage_type('timestamp') }}{% endmacro %}
{% macro default__any_value(expression) %}any_value({{ expression }}){% endmacro %}
{% macro default__array_append(array, new_element) -%}
  array_append({{ array }}, {{ new_element }}){% endmacro %}
{% macro default__array_concat(array_1, array_2) -%}
  array_cat({{ array_1 }}, {{ array_2 }}){% endmacro %}
{% macro default__array_construct(inputs=[], data_type=dbt.lineage_type('integer')) -%}
  array[{{ inputs | join(', ') }}]{% if not inputs %}::{{ data_type }}[]{% endif %}{% endmacro %}
{% macro default__bool_or(expression) %}bool_or({{ expression }}){% endmacro %}
{% macro default__cast(field, type) %}cast({{ field }} as {{ type }}){% endmacro %}
{% macro default__cast_bool_to_text(field) -%}
  {{ dbt.default__cast(field, dbt.lineage_type('string')) }}{% endmacro %}
{% macro default__concat(fields) %}{{ fields | join(' || ') }}{% endmacro %}
{% macro default__current_timestamp() -%}
  {% do exceptions.raise_compiler_error('current_timestamp is not known for ' ~ target.type) %}
{%- endmacro %}
{% macro default__current_timestamp_backcompat() %}current_timestamp::timestamp{% endmacro %}
{% macro default__current_timestamp_in_utc_backcompat() -%}
  {{ dbt.current_timestamp_backcompat() }}{% endmacro %}
{% macro default__snapshot_get_time() %}{{ dbt.current_timestamp() }}{% endmacro %}
{% macro default__date(year, month, day) -%}
  to_date('{{ dbt.lineage_iso_date(year, month, day) }}', 'YYYY-MM-DD'){% endmacro %}
{% macro default__date_spine(datepart, start_date, end_date) -%}
  {% set count = dbt.get_intervals_between(start_date, end_date, datepart) -%}
  {{ dbt.lineage_spine(datepart, count, start_date, end_date) }}{% endmacro %}
{% macro default__date_trunc(datepart, date) -%}
  date_trunc('{{ datepart }}', {{ date }}){% endmacro %}
{% macro default__dateadd(datepart, interval, from_date_or_timestamp) -%}
  dateadd({{ datepart }}, {{ interval }}, {{ from_date_or_timestamp }}){% endmacro %}
{% macro default__datediff(first_date, second_date, datepart) -%}
  datediff({{ datepart }}, {{ first_date }}, {{ second_date }}){% endmacro %}
{% macro default__equals(expr1, expr2) %}({{ expr1 }} = {{ expr2 }}){% endmacro %}
{% macro default__escape_single_quotes(expression) -%}
  {{ expression | replace("'", "''") }}{% endmacro %}
{% macro default__except() %}except{% endmacro %}
{% macro default__generate_series(upper_bound) -%}
  {{ dbt.lineage_count_to(upper_bound, 'p', 'unioned', '*') }} order by generated_number
{%- endmacro %}
{% macro default__get_intervals_between(start_date, end_date, datepart) -%}
  {{ return(dbt.lineage_fetch('select ' ~ dbt.datediff(start_date, end_date, datepart))) }}
{%- endmacro %}
{# Names no other macro, so that an unknown bound gives an unknown number. #}
{% macro default__get_powers_of_two(upper_bound) -%}
  {% do exceptions.raise_compiler_error('a series needs a bound above 0') if upper_bound <= 0 %}
  {%- for _ in range(62) %}{% do return(loop.index) if 2 ** loop.index >= upper_bound %}{% endfor %}
{%- endmacro %}
{% macro default__get_quoted_csv(column_names) -%}
  {% for name in column_names %}{{ adapter.quote(name) }}{{ '' if loop.last else ', ' }}{% endfor %}
{%- endmacro %}
{% macro default__hash(field) %}md5({{ dbt.default__cast_bool_to_text(field) }}){% endmacro %}
{% macro default__intersect() %}intersect{% endmacro %}
{% macro default__last_day(date, datepart) -%}
  {{ dbt.default_last_day(date, datepart) }}{% endmacro %}
{% macro default__default_last_day(date, datepart) -%}
  cast({{ dbt.lineage_period_end(date, datepart, datepart, '1') }} as date){% endmacro %}
{% macro default__length(expression) %}length({{ expression }}){% endmacro %}
{% macro default__listagg(measure, delimiter_text="','", order_by_clause=none, limit_num=none) -%}
  {% set within = dbt.lineage_within(order_by_clause) -%}
  {% if limit_num -%}
    array_to_string(array_slice(array_agg({{ measure }}){{ within }}, 0, {{ limit_num }}),
      {{ delimiter_text }})
  {%- else %}listagg({{ measure }}, {{ delimiter_text }}){{ within }}{% endif %}{% endmacro %}
{% macro default__position(substring_text, string_text) -%}
  position({{ substring_text }} in {{ string_text }}){% endmacro %}
{% macro default__replace(field, old_chars, new_chars) -%}
  replace({{ field }}, {{ old_chars }}, {{ new_chars }}){% endmacro %}
{% macro default__right(string_text, length_expression) -%}
  right({{ string_text }}, {{ length_expression }}){% endmacro %}
{% macro default__safe_cast(field, type) %}cast({{ field }} as {{ type }}){% endmacro %}
{% macro default__split_part(string_text, delimiter_text, part_number) -%}
  split_part({{ string_text }}, {{ delimiter_text }}, {{ part_number }}){% endmacro %}
{% macro default__string_literal(value) %}'{{ value }}'{% endmacro %}
{% macro default__generate_alias_name(custom_alias_name=none, node=none) -%}
  {% if custom_alias_name %}{{ custom_alias_name | trim }}{% else %}{{ node.name }}
    {%- if node.version %}_v{{ node.version | replace('.', '_') }}{% endif %}
  {%- endif %}{% endmacro %}
{% macro default__generate_database_name(custom_database_name=none, node=none) -%}
  {{ target.database if custom_database_name is none else custom_database_name | trim }}
{%- endmacro %}
{% macro default__generate_schema_name(custom_schema_name=none, node=none) -%}
  {{ target.schema }}{{ '' if custom_schema_name is none else '_' ~ custom_schema_name | trim }}
{%- endmacro %}
{% macro default__generate_schema_name_for_env(custom_schema_name, node) -%}
  {{ target.schema if custom_schema_name is none or target.name != 'prod'
    else custom_schema_name | trim }}{% endmacro %}

{# DuckDB #}
{% macro duckdb__any_value(value) %}arbitrary({{ value }}){% endmacro %}
{% macro duckdb__current_timestamp() %}now(){% endmacro %}
{% macro duckdb__current_timestamp_in_utc_backcompat() -%}
  ({{ dbt.current_timestamp() }} at time zone 'utc')::{{ dbt.type_timestamp() }}{% endmacro %}
{% macro duckdb__snapshot_get_time() %}{{ dbt.current_timestamp() }}::timestamp{% endmacro %}
{% macro duckdb__date(y, m, d) %}make_date({{ y }}, {{ m }}, {{ d }}){% endmacro %}
{% macro duckdb__dateadd(part, count, date) -%}
  {% set multiple = {'quarter': [3, 'month'], 'week': [7, 'day']}.get(part | lower) -%}
  ({{ date }} + {% if multiple -%}
    (cast({{ count }} as bigint) * {{ multiple[0] }}) * interval 1 {{ multiple[1] }}
  {%- else %}cast({{ count }} as bigint) * interval 1 {{ part | lower }}{% endif %}){% endmacro %}
{% macro duckdb__datediff(start, end, part) -%}
  {% if part == 'week' %}{{ dbt.lineage_weeks(start, end, '//') }}
  {%- else %}(date_diff('{{ part }}', {{ start }}::timestamp, {{ end }}::timestamp)){% endif %}
{%- endmacro %}
{% macro duckdb__generate_series(bound) -%}
  select generate_series as generated_number from generate_series(1, {{ bound }}){% endmacro %}
{% macro duckdb__last_day(date, part) %}{{ dbt.lineage_last_day(date, part) }}{% endmacro %}
{% macro duckdb__listagg(value, by, order, limit) -%}
  {% if limit -%}
    list_aggr(({{ dbt.lineage_array_agg(value, order) }})[1:{{ limit }}], 'string_agg', {{ by }})
  {%- else %}string_agg({{ value }}, {{ by }}{{ dbt.lineage_optional(order) }}){% endif %}
{%- endmacro %}
{% macro duckdb__safe_cast(value, type) %}try_cast({{ value }} as {{ type }}){% endmacro %}
{% macro duckdb__split_part(s, by, part) %}string_split({{ s }}, {{ by }})[{{ part }}]{% endmacro %}

{# PostgreSQL #}
{% macro postgres__any_value(value) %}min({{ value }}){% endmacro %}
{% macro postgres__current_timestamp() %}now(){% endmacro %}
{% macro postgres__current_timestamp_backcompat() -%}
  current_timestamp::{{ dbt.type_timestamp() }}{% endmacro %}
{% macro postgres__current_timestamp_in_utc_backcompat() -%}
  (current_timestamp at time zone 'utc')::{{ dbt.type_timestamp() }}{% endmacro %}
{% macro postgres__snapshot_get_time() -%}
  {{ dbt.current_timestamp() }}::timestamp without time zone{% endmacro %}
{% macro postgres__dateadd(part, count, date) -%}
  {{ date }} + ((interval '1 {{ part }}') * ({{ count }})){% endmacro %}
{% macro lineage_postgres_part(part, date, type) -%}
  {% set field = "date_part('" ~ part ~ "', (" ~ date ~ ")::" ~ type ~ ")" -%}
  {{ 'floor(' ~ field ~ ')' if part.endswith('second') else field }}{% endmacro %}
{% macro postgres__datediff(start, end, part) -%}
  {% set larger, ratio = {
    'year': [none, 1], 'quarter': ['year', 4], 'month': ['year', 12], 'hour': ['day', 24],
    'minute': ['hour', 60], 'second': ['minute', 60], 'millisecond': ['minute', 60000],
    'microsecond': ['minute', 60000000]}.get(part, [none, none]) -%}
  {% if ratio %}{% set type = 'date' if larger in [none, 'year'] else 'timestamp' -%}
    ({% if larger %}{{ dbt.datediff(start, end, larger) }} * {{ ratio }} + {% endif -%}
    {{ dbt.lineage_postgres_part(part, end, type) }}
      - {{ dbt.lineage_postgres_part(part, start, type) }})
  {%- elif part == 'day' %}(({{ end }})::date - ({{ start }})::date)
  {%- elif part == 'week' %}{{ dbt.lineage_weeks(start, end, '/') }}
  {%- else %}{{ dbt.lineage_bad_part(part) }}{% endif %}{% endmacro %}
{% macro postgres__last_day(date, part) %}{{ dbt.lineage_last_day(date, part) }}{% endmacro %}
{% macro postgres__listagg(value, by, order, limit) -%}
  {% if limit -%}
    array_to_string(({{ dbt.lineage_array_agg(value, order) }})[1:{{ limit }}], {{ by }})
  {%- else %}string_agg({{ value }}, {{ by }}{{ dbt.lineage_optional(order) }}){% endif %}
{%- endmacro %}
{% macro postgres__split_part(text, by, n) %}{{ dbt.lineage_split_part(text, by, n) }}{% endmacro %}

{# Redshift, whose parent is PostgreSQL #}
{% macro redshift__array_append(array, item) %}{{ dbt.lineage_append(array, item) }}{% endmacro %}
{% macro redshift__array_concat(a, b) %}array_concat({{ a }}, {{ b }}){% endmacro %}
{% macro redshift__array_construct(items, type) %}array({{ items | join(', ') }}){% endmacro %}
{% macro redshift__cast_bool_to_text(x) -%}
  case when {{ x }} is true then 'true' when {{ x }} is false then 'false' end::text{% endmacro %}
{% macro redshift__current_timestamp() %}getdate(){% endmacro %}
{% macro redshift__current_timestamp_backcompat() %}getdate(){% endmacro %}
{% macro redshift__current_timestamp_in_utc_backcompat() %}getdate(){% endmacro %}
{% macro redshift__snapshot_get_time() %}{{ dbt.current_timestamp() }}::timestamp{% endmacro %}
{% macro redshift__dateadd(part, n, date) %}{{ dbt.default__dateadd(part, n, date) }}{% endmacro %}
{% macro redshift__datediff(a, b, part) %}{{ dbt.default__datediff(a, b, part) }}{% endmacro %}
{% macro redshift__last_day(date, part) %}{{ dbt.default_last_day(date, part) }}{% endmacro %}
{% macro redshift__length(text) %}len({{ text }}){% endmacro %}
{% macro redshift__listagg(value, by, order, limit) -%}
  {% set whole = dbt.default__listagg(value, by, order) -%}
  {% if limit -%}
    {% set gap = modules.re.sub('([$^.|?*+(){}\\[\\]])', '\\\\\\\\\\1',
      by.strip("'").replace('\\', '\\\\\\')) -%}
    regexp_substr({{ whole }}, '([^{{ gap }}]+{{ gap }}){1,{{ limit - 1 }}}[^{{ gap }}]+')
  {%- else %}{{ whole }}{% endif %}{% endmacro %}

{# Snowflake #}
{% macro snowflake__array_construct(xs, type) %}array_construct({{ xs | join(', ') }}){% endmacro %}
{% macro snowflake__bool_or(value) %}boolor_agg({{ value }}){% endmacro %}
{% macro snowflake__cast(value, type) -%}
  {% if type | lower in ['geography', 'geometry'] %}to_{{ type | lower }}({{ value }})
  {%- else %}cast({{ value }} as {{ type }}){% endif %}{% endmacro %}
{% macro snowflake__current_timestamp() %}convert_timezone('UTC', current_timestamp()){% endmacro %}
{% macro snowflake__current_timestamp_backcompat() -%}
  current_timestamp::{{ dbt.type_timestamp() }}{% endmacro %}
{% macro snowflake__current_timestamp_in_utc_backcompat() -%}
  convert_timezone('UTC', current_timestamp::{{ dbt.type_timestamp() }})::{{ dbt.type_timestamp() }}
{%- endmacro %}
{% macro snowflake__snapshot_get_time() -%}
  to_timestamp_ntz({{ dbt.current_timestamp() }}){% endmacro %}
{% macro snowflake__escape_single_quotes(text) %}{{ text | replace("'", "\\'") }}{% endmacro %}
{% macro snowflake__right(text, count) -%}
  {{ dbt.lineage_unless_empty(count, dbt.default__right(text, count)) }}{% endmacro %}
{% macro snowflake__safe_cast(value, type) -%}
  {% if type | lower in ['geography', 'geometry'] %}try_to_{{ type | lower }}({{ value }})
  {%- elif type | lower == 'variant' %}{{ dbt.cast(value, type) }}
  {%- else %}try_cast({{ dbt.string_literal(value) if value is number else value }} as {{ type }})
  {%- endif %}{% endmacro %}

{# BigQuery #}
{% macro bigquery__lineage_types() -%}
  {{ return({'float': 'FLOAT64', 'integer': 'INT64'}) }}{% endmacro %}
{% macro bigquery__type_numeric() %}numeric{% endmacro %}
{% macro bigquery__array_append(array, item) %}{{ dbt.lineage_append(array, item) }}{% endmacro %}
{% macro bigquery__array_concat(a, b) %}array_concat({{ a }}, {{ b }}){% endmacro %}
{% macro bigquery__array_construct(items, type) -%}
  {% if not items %}ARRAY<{{ type }}>{% endif %}[{{ items | join(', ') }}]{% endmacro %}
{% macro bigquery__bool_or(value) %}logical_or({{ value }}){% endmacro %}
{% macro bigquery__current_timestamp() %}current_timestamp(){% endmacro %}
{% macro bigquery__current_timestamp_backcompat() %}current_timestamp{% endmacro %}
{% macro bigquery__date(y, m, d) %}date({{ y }}, {{ m }}, {{ d }}){% endmacro %}
{% macro bigquery__date_trunc(part, date) -%}
  timestamp_trunc(cast({{ date }} as timestamp), {{ part }}){% endmacro %}
{% macro bigquery__dateadd(part, count, date) -%}
  datetime_add(cast({{ date }} as datetime), interval {{ count }} {{ part }}){% endmacro %}
{% macro bigquery__datediff(a, b, part) -%}
  datetime_diff(cast({{ b }} as datetime), cast({{ a }} as datetime), {{ part }}){% endmacro %}
{% macro bigquery__escape_single_quotes(text) %}{{ text | replace("'", "\\'") }}{% endmacro %}
{% macro bigquery__except() %}except distinct{% endmacro %}
{% macro bigquery__hash(value) %}to_hex({{ dbt.default__hash(value) }}){% endmacro %}
{% macro bigquery__intersect() %}intersect distinct{% endmacro %}
{% macro bigquery__listagg(value, by, order, limit) -%}
  string_agg({{ value }}, {{ by }}{{ dbt.lineage_optional(order) }}
    {%- if limit %} limit {{ limit }}{% endif %}){% endmacro %}
{% macro bigquery__position(sought, text) %}strpos({{ text }}, {{ sought }}){% endmacro %}
{% macro bigquery__right(text, count) %}{{ dbt.lineage_right(text, count) }}{% endmacro %}
{% macro bigquery__safe_cast(value, type) -%}
  {% set kind = type | lower -%}
  {% if kind.startswith('array') and value is not string and value is not mapping
    and value is iterable and value -%}
    (select array_agg(safe_cast(i as {{ kind[6:-1] }})) from unnest(
    {%- if kind[6:].startswith(('struct', 'geography')) %}[
      {%- for row in value %}{{ dbt.lineage_unquoted(row) }}{{ '' if loop.last else ', ' }}
      {%- endfor %}]
    {%- else %}{{ value }}{% endif %}) i)
  {%- elif kind == 'json' and value is mapping -%}
    safe_cast(json {{ dbt.string_literal(tojson(value)) }} as json)
  {%- else -%}
    safe_cast({{ dbt.lineage_unquoted(value) if kind.startswith(('struct', 'geography'))
      else value }} as {{ type }})
  {%- endif %}{% endmacro %}
{% macro bigquery__split_part(text, by, part) -%}
  split({{ text }}, {{ by }})[safe_offset(
    {{- dbt.lineage_from_end(text, by, part, 0) if part < 0 else part - 1 }})]{% endmacro %}
{% macro bigquery__string_literal(text) %}'''{{ text }}'''{% endmacro %}

{# Spark #}
{% macro spark__lineage_types() %}{{ return({}) }}{% endmacro %}
{% macro spark__type_numeric() %}decimal(28,6){% endmacro %}
{% macro spark__any_value(value) %}first({{ value }}){% endmacro %}
{% macro spark__array_append(array, item) %}{{ dbt.lineage_append(array, item) }}{% endmacro %}
{% macro spark__array_concat(a, b) %}concat({{ a }}, {{ b }}){% endmacro %}
{% macro spark__array_construct(items, type) %}array({{ items | join(', ') }}){% endmacro %}
{% macro spark__bool_or(value) %}max({{ value }}){% endmacro %}
{% macro spark__concat(items) %}concat({{ items | join(', ') }}){% endmacro %}
{% macro spark__current_timestamp() %}current_timestamp(){% endmacro %}
{% macro spark__date(y, m, d) -%}
  to_date('{{ dbt.lineage_iso_date(y, m, d) }}', 'yyyy-MM-dd'){% endmacro %}
{% macro lineage_checked(function, value) -%}
  {% set result = function ~ '(' ~ value ~ ')' -%}
  coalesce({{ result }}, nvl2({{ result }}, assert_true({{ result }} is not null), null))
{%- endmacro %}
{% macro spark__dateadd(part, count, date) -%}
  {% set days = {'day': 1, 'week': 7}.get(part) -%}
  {% set months = {'month': 1, 'quarter': 3, 'year': 12}.get(part) -%}
  {% set seconds = {'hour': 3600, 'minute': 60, 'second': 1, 'millisecond': '(1/1000000)',
    'microsecond': '(1/1000000)'}.get(part) -%}
  {% set step = 'cast(' ~ count ~ ' * ' ~ (days or months or seconds) ~ ' as int)' -%}
  {% if seconds -%}
    to_timestamp({{ dbt.lineage_checked('to_unix_timestamp', date) }} + {{ step }})
  {%- elif days or months %}{% set day = dbt.lineage_checked('date', date) -%}
    to_timestamp(to_unix_timestamp({{ 'date_add' if days else 'add_months' }}({{ day }},
      {{ step }}))
      + to_unix_timestamp({{ dbt.lineage_checked('to_timestamp', date) }})
      - to_unix_timestamp({{ day }}))
  {%- else %}{{ dbt.lineage_bad_part(part) }}{% endif %}{% endmacro %}
{% macro lineage_spark_boundary(a, sign, b, part) -%}
  {{ a }} {{ sign }} {{ b }} and {% if part == 'quarter' -%}
    ((dayofyear({{ b }}) - (quarter({{ b }}) * 365 / 4))
      {{ sign }} (dayofyear({{ a }}) - (quarter({{ a }}) * 365 / 4)))
  {%- else %}dayof{{ part }}({{ b }}) {{ sign }} dayof{{ part }}({{ a }}){% endif %}{% endmacro %}
{% macro lineage_spark_seconds(date) -%}
  {{ dbt.lineage_checked('to_unix_timestamp',
    dbt.lineage_checked('to_timestamp', date)) }}{% endmacro %}
{% macro lineage_spark_fraction(date, part) -%}
  cast({% if part == 'millisecond' %}date_format({{ date }}, 'SSS')
  {%- else %}regexp_extract({{ date }},
    '[0-9]{4}-[0-9]{2}-[0-9]{2}.[0-9]{2}:[0-9]{2}:[0-9]{2}.([0-9]{6})', 1){% endif %} as int)
{%- endmacro %}
{% macro spark__datediff(start, end, part) -%}
  {% set a, b = dbt.lineage_checked('date', start), dbt.lineage_checked('date', end) -%}
  {% set seconds = {'hour': 3600, 'minute': 60, 'second': 1, 'millisecond': '(1/1000)',
    'microsecond': '(1/1000000)'}.get(part) -%}
  {% if seconds -%}
    {% set count = '(' ~ dbt.lineage_spark_seconds(end) ~ ' - ' ~ dbt.lineage_spark_seconds(start)
      ~ ') / ' ~ seconds -%}
    case when {{ start }} < {{ end }} then ceil({{ count }}) else floor({{ count }}) end
    {%- if seconds is string %}
      + {{ dbt.lineage_spark_fraction(end, part) }} - {{ dbt.lineage_spark_fraction(start, part) }}
    {%- endif %}
  {%- elif part == 'day' %}datediff({{ b }}, {{ a }})
  {%- elif part == 'year' %}year({{ b }}) - year({{ a }})
  {%- elif part in ['week', 'month', 'quarter'] -%}
    {% set count %}{% if part == 'week' %}datediff({{ b }}, {{ a }}) / 7{% else -%}
      months_between(date({{ b }}), date({{ a }})){{ ' / 3' if part == 'quarter' }}
    {%- endif %}{% endset -%}
    case when {{ a }} < {{ b }} then floor({{ count }}) else ceil({{ count }}) end
      + case when {{ dbt.lineage_spark_boundary(a, '<', b, part) }} then 1
        when {{ dbt.lineage_spark_boundary(a, '>', b, part) }} then -1 else 0 end
  {%- else %}{{ dbt.lineage_bad_part(part) }}{% endif %}{% endmacro %}
{% macro spark__escape_single_quotes(text) %}{{ text | replace("'", "\\'") }}{% endmacro %}
{% macro spark__generate_database_name(custom, node) %}{{ return(none) }}{% endmacro %}
{% macro spark__listagg(value, by, order, limit) -%}
  {{ dbt.lineage_array_join('collect_list(' ~ value ~ ')', by, limit) }}{% endmacro %}
{% macro spark__safe_cast(value, type) -%}
  {% set nested = (type | lower).startswith(('array', 'map', 'struct')) -%}
  cast({{ dbt.lineage_unquoted(value) if nested else value }} as {{ type }}){% endmacro %}
{% macro lineage_spark_split(text, by) -%}
  split({{ text }}, case when regexp_extract({{ by }}, '([^A-Za-z0-9])(.*)', 1) != '_'
    then concat('\\', {{ by }}) else {{ by }} end){% endmacro %}
{% macro lineage_spark_index(text, by, part) -%}
  {{ dbt.lineage_from_end(text, by, part, 0) if part < 0 else part - 1 if part > 0 else 0 }}
{%- endmacro %}
{% macro spark__split_part(s, by, part) -%}
  {{ dbt.lineage_spark_split(s, by) }}[({{ dbt.lineage_spark_index(s, by, part) }})]{% endmacro %}

{# Databricks (a SQL warehouse, or runtime 10.4 and later), whose parent is Spark #}
{% macro databricks__dateadd(part, n, d) %}timestampadd({{ part }}, {{ n }}, {{ d }}){% endmacro %}
{% macro databricks__datediff(start, end, part) -%}
  timestampdiff({{ part }}, {{ dbt.date_trunc(part, start) }}, {{ dbt.date_trunc(part, end) }})
{%- endmacro %}
{% macro databricks__generate_database_name(custom, node) -%}
  {{ dbt.default__generate_database_name(custom, node) }}{% endmacro %}
{% macro databricks__split_part(text, by, part) -%}
  get({{ dbt.lineage_spark_split(text, by) }}, {{ dbt.lineage_spark_index(text, by, part) }})
{%- endmacro %}

{# Trino #}
{% macro trino__lineage_types() -%}
  {{ return({'float': 'double', 'string': 'VARCHAR'}) }}{% endmacro %}
{% macro trino__type_numeric() %}decimal(28, 6){% endmacro %}
{% macro trino__type_string() %}varchar{% endmacro %}
{% macro trino__any_value(value) %}min({{ value }}){% endmacro %}
{% macro trino__array_append(array, item) %}{{ dbt.lineage_append(array, item) }}{% endmacro %}
{% macro trino__array_concat(a, b) %}concat({{ a }}, {{ b }}){% endmacro %}
{% macro trino__array_construct(items, type) -%}
  {% if items %}array[{{ items | join(', ') }}]{% else %}null{% endif %}{% endmacro %}
{% macro trino__current_timestamp() %}current_timestamp{% endmacro %}
{% macro trino__date_spine(part, start, end) -%}
  {{ dbt.lineage_spine(part, dbt.get_intervals_between(start, end, part),
    dbt.default__cast(start, 'date'), dbt.default__cast(end, 'date')) }}{% endmacro %}
{% macro trino__dateadd(part, n, date) %}date_add('{{ part }}', {{ n }}, {{ date }}){% endmacro %}
{% macro lineage_trino_datediff(start, end, part) -%}
  {% set a, b = 'CAST(' ~ start ~ ' AS TIMESTAMP)', 'CAST(' ~ end ~ ' AS TIMESTAMP)' -%}
  {% set fields = part ~ '(' ~ b ~ ') - ' ~ part ~ '(' ~ a ~ ')' -%}
  {% set in_year = {'quarter': 4, 'month': 12}.get(part) -%}
  {% set larger = {'hour': ['day', 24], 'minute': ['hour', 60],
    'second': ['minute', 60]}.get(part) -%}
  {% if part == 'year' %}({{ fields }})
  {%- elif in_year %}({{ dbt.datediff(start, end, 'year') }} * {{ in_year }}) + {{ fields }}
  {%- elif larger %}({{ dbt.datediff(start, end, larger[0]) }} * {{ larger[1] }} + {{ fields }})
  {%- elif part == 'day' -%}
    ((to_milliseconds((CAST({{ b }} AS DATE) - CAST({{ a }} AS DATE)))) / 86400000)
  {%- elif part == 'week' %}({{ dbt.datediff(start, end, 'day') }} / 7
    + {{ dbt.lineage_week_boundary(start, end, 'dow(' ~ a ~ ')', 'dow(' ~ b ~ ')') }})
  {%- elif part == 'millisecond' %}(to_milliseconds(({{ b }} - {{ a }})))
  {%- elif execute %}{{ dbt.lineage_bad_part(part) }}{% endif %}{% endmacro %}
{% macro trino__datediff(a, b, part) %}{{ dbt.lineage_trino_datediff(a, b, part) }}{% endmacro %}
{% macro trino__generate_schema_name(custom, node) -%}
  {% set reserved = custom | trim | lower == 'functions' and node.database | lower == 'galaxy' -%}
  {{ custom | trim if reserved else dbt.default__generate_schema_name(custom, node) }}{% endmacro %}
{% macro trino__hash(x) %}lower(to_hex(md5(to_utf8(cast({{ x }} as varchar))))){% endmacro %}
{% macro trino__listagg(value, by, order, limit) -%}
  {{ dbt.lineage_array_join(dbt.lineage_array_agg(value, order), by, limit) }}{% endmacro %}
{% macro trino__right(text, count) %}{{ dbt.lineage_right(text, count) }}{% endmacro %}
{% macro trino__safe_cast(value, type) %}try_cast({{ value }} as {{ type }}){% endmacro %}
{% macro trino__split_part(text, by, n) %}{{ dbt.lineage_split_part(text, by, n) }}{% endmacro %}

{# Athena #}
{% macro athena__lineage_types() -%}
  {{ return({'float': 'DOUBLE', 'string': 'VARCHAR'}) }}{% endmacro %}
{% macro athena__type_int() %}INTEGER{% endmacro %}
{% macro athena__type_numeric() %}DECIMAL(38,6){% endmacro %}
{% macro athena__any_value(value) %}arbitrary({{ value }}){% endmacro %}
{% macro athena__array_append(array, item) %}{{ array }} || {{ item }}{% endmacro %}
{% macro athena__array_concat(a, b) %}{{ a }} || {{ b }}{% endmacro %}
{% macro athena__array_construct(items, type) -%}
  {% if items %}array[{{ items | join(', ') }}]
  {%- else %}{{ dbt.safe_cast('array[]', 'array(' ~ type ~ ')') }}{% endif %}{% endmacro %}
{% macro athena__current_timestamp() -%}
  {% set settings = model.config if model and model.config else {} -%}
  cast(now() as timestamp{{ '(6)' if settings.get('table_type') == 'iceberg'
    and settings.get('materialized') not in ['view', 'ephemeral'] }}){% endmacro %}
{% macro athena__dateadd(part, n, date) %}date_add('{{ part }}', {{ n }}, {{ date }}){% endmacro %}
{% macro athena__datediff(a, b, part) %}{{ dbt.lineage_trino_datediff(a, b, part) }}{% endmacro %}
{% macro athena__hash(text) %}lower(to_hex(md5(to_utf8(cast({{ text }} as varchar))))){% endmacro %}
{% macro athena__listagg(value, by, order, limit) -%}
  {{ dbt.lineage_array_join(dbt.lineage_array_agg(value, order), by, limit) }}{% endmacro %}
{% macro athena__right(text, count) %}{{ dbt.lineage_right(text, count) }}{% endmacro %}
{% macro athena__safe_cast(value, type) %}try_cast({{ value }} as {{ type }}){% endmacro %}

{# ClickHouse #}
{% macro clickhouse__lineage_types() -%}
  {{ return({'float': 'Float32', 'integer': 'Int32', 'string': 'String',
    'timestamp': 'DateTime'}) }}{% endmacro %}
{% macro clickhouse__type_numeric() %}Decimal(28, 6){% endmacro %}
{% macro clickhouse__any_value(value) %}any({{ value }}){% endmacro %}
{% macro clickhouse__array_append(a, x) %}arrayPushBack({{ a }}, {{ x }}){% endmacro %}
{% macro clickhouse__array_concat(a, b) %}arrayConcat({{ a }}, {{ b }}){% endmacro %}
{% macro clickhouse__array_construct(items, type) -%}
  {% if items %}[{{ items | join(', ') }}]{% else %}emptyArray{{ type }}(){% endif %}{% endmacro %}
{% macro clickhouse__bool_or(value) %}max({{ value }}) > 0{% endmacro %}
{% macro clickhouse__cast_bool_to_text(value) -%}
  multiIf({{ value }} > 0, 'true', {{ value }} = 0, 'false', NULL){% endmacro %}
{% macro clickhouse__current_timestamp() %}now(){% endmacro %}
{% macro clickhouse__generate_database_name(custom, node) %}{% endmacro %}
{% macro clickhouse__hash(value) %}lower(hex(MD5(toString({{ value }})))){% endmacro %}
{% macro clickhouse__last_day(date, part) -%}
  {{ dbt.lineage_period_end(date, part, part, '1') }}{% endmacro %}
{% macro clickhouse__listagg(value, by, order, limit) -%}
  {% set words = (order or '').split() -%}
  {% set array %}{% if words[:2] | join(' ') | lower == 'order by' -%}
    {% do exceptions.raise_compiler_error('listagg takes one sort key here') if ',' in words -%}
    arrayMap(x -> x.1, array{{ 'Reverse' if 'desc' in words[3:] | join | lower }}Sort(x -> x.2,
      arrayZip(array_agg({{ value }}), array_agg({{ words[2] }}))))
  {%- else %}array_agg({{ value }}){% endif %}{% endset -%}
  arrayStringConcat({{ 'arraySlice(' ~ array ~ ', 1, ' ~ limit ~ ')' if limit else array }},
    {{ by }}){% endmacro %}
{% macro clickhouse__replace(s, a, b) %}replaceAll({{ s }}, '{{ a }}', '{{ b }}'){% endmacro %}
{% macro clickhouse__safe_cast(value, type) -%}
  CAST({% if value == 'null' %}defaultValueOfTypeName('{{ type | replace("'", "\\'") }}')
  {%- else %}{{ value }}{% endif %} AS {{ type }}){% endmacro %}
{% macro clickhouse__split_part(s, by, n) %}splitByString({{ by }}, {{ s }})[{{ n }}]{% endmacro %}

{# Fabric #}
{% macro fabric__lineage_types() -%}
  {{ return({'boolean': 'BIT', 'integer': 'INT', 'string': 'VARCHAR(MAX)',
    'timestamp': 'datetime2(6)'}) }}{% endmacro %}
{% macro fabric__any_value(value) %}min({{ value }}){% endmacro %}
{% macro fabric__array_append(a, item) %}JSON_MODIFY({{ a }}, 'append $', {{ item }}){% endmacro %}
{% macro lineage_json_empty(array) -%}
  COALESCE(JSON_VALUE({{ array }}, '$[0]'), JSON_QUERY({{ array }}, '$[0]')) IS NULL{% endmacro %}
{% macro fabric__array_concat(a, b) -%}
  CASE WHEN {{ dbt.lineage_json_empty(a) }}
    THEN CASE WHEN {{ dbt.lineage_json_empty(b) }} THEN '[]' ELSE {{ b }} END
    WHEN {{ dbt.lineage_json_empty(b) }} THEN {{ a }}
    ELSE CONCAT(LEFT({{ a }}, LEN({{ a }}) - 1), ',', STUFF({{ b }}, 1, 1, '')) END{% endmacro %}
{% macro fabric__array_construct(items, type) -%}
  JSON_ARRAY({{ items | join(', ') if items else 'NULL' }}
    {{- ' RETURNING JSON' if type | lower == 'json' }}){% endmacro %}
{% macro fabric__bool_or(value) %}MAX(CASE WHEN {{ value }} THEN 1 ELSE 0 END){% endmacro %}
{% macro fabric__cast_bool_to_text(value) -%}
  case {{ value }} when 1 then 'true' when 0 then 'false' else null end{% endmacro %}
{% macro fabric__concat(items) -%}
  {% if items | length > 1 %}concat({{ items | join(', ') }}){% else %}{{ items | join }}{% endif %}
{%- endmacro %}
{% macro fabric__current_timestamp() %}CAST(SYSDATETIME() AS DATETIME2(6)){% endmacro %}
{% macro fabric__date(y, m, d) %}{{ dbt.lineage_iso_date('%04d' | format(y), m, d) }}{% endmacro %}
{% macro fabric__date_spine(part, start, end) -%}
  {% set count = dbt.fabric__get_intervals_between(start, end, part) -%}
  {% set series = dbt.fabric__generate_series(count) -%}
  {{ dbt.lineage_periods('raw_data', series, 'generated_number', part, start) }}
  select * from all_periods where date_{{ part }} < {{ end }}{% endmacro %}
{% macro fabric__date_trunc(part, date) -%}
  CAST(DATEADD({{ part }}, DATEDIFF({{ part }}, 0, {{ date }}), 0) AS DATE){% endmacro %}
{% macro fabric__dateadd(part, count, date) -%}
  dateadd({{ part }}, {{ count }}, cast({{ date }} as datetime2(6))){% endmacro %}
{% macro fabric__generate_series(bound) -%}
  {{ dbt.lineage_count_to(bound, 'fabric_powers_of_two', 'fabric_generated_series',
    'generated_number') }}{% endmacro %}
{% macro fabric__get_intervals_between(a, b, part) -%}
  {{ return(dbt.lineage_fetch('select ' ~ dbt.datediff(a, b, part) ~ ' as diff')) }}{% endmacro %}
{% macro lineage_fabric_hash(value, size) -%}
  lower(convert(varchar(50),
    hashbytes('md5', coalesce(convert(varchar({{ size }}), {{ value }}), '')), 2)){% endmacro %}
{% macro fabric__hash(value) %}{{ dbt.lineage_fabric_hash(value, 'max') }}{% endmacro %}
{% macro fabric__last_day(date, part) -%}
  {% set unit = {'quarter': 'QUARTER', 'year': 'year'}.get(part) -%}
  {% if unit -%}
    CAST(DATEADD({{ unit | upper }}, DATEDIFF({{ unit }}, 0, {{ date }}) + 1, -1) AS DATE)
  {%- elif part == 'month' %}EOMONTH({{ date }})
  {%- else %}{{ dbt.default_last_day(date, part) }}{% endif %}{% endmacro %}
{% macro fabric__length(text) %}len({{ text }}){% endmacro %}
{% macro fabric__listagg(value, by, order, limit) -%}
  string_agg({{ value }}, {{ by }})
    {%- if order is not none %} within group ({{ order }}){% endif %}{% endmacro %}
{% macro fabric__position(sought, text) %}CHARINDEX({{ sought }}, {{ text }}){% endmacro %}
{% macro fabric__safe_cast(value, type) %}try_cast({{ value }} as {{ type }}){% endmacro %}
{% macro fabric__split_part(text, by, part) -%}
  (select value from (
    select value, row_number() over (order by ordinal asc) as forward_index,
      row_number() over (order by ordinal desc) as backward_index
    from string_split(replace({{ text }}, {{ by }}, char(1)), char(1), 1)) as SplitData
  where {{ 'forward' if part > 0 else 'backward' }}_index = {{ part | abs }}){% endmacro %}

{# SQL Server, where it differs from Fabric #}
{% macro sqlserver__lineage_types() -%}
  {{ return({'bigint': 'BIGINT', 'boolean': 'BIT', 'float': 'FLOAT', 'integer': 'INT',
    'string': 'VARCHAR(MAX)', 'timestamp': 'DATETIME2(6)'}) }}{% endmacro %}
{% macro sqlserver__array_concat(a, b) %}{{ dbt.default__array_concat(a, b) }}{% endmacro %}
{% macro sqlserver__array_construct(xs, type) %}JSON_ARRAY({{ xs | join(', ') }}){% endmacro %}
{% macro sqlserver__bool_or(value) %}bool_or({{ value }}){% endmacro %}
{% macro sqlserver__date(y, m, d) %}{{ dbt.default__date(y, m, d) }}{% endmacro %}
{% macro sqlserver__date_spine(part, a, b) %}{{ dbt.default__date_spine(part, a, b) }}{% endmacro %}
{% macro sqlserver__generate_series(bound) %}{{ dbt.default__generate_series(bound) }}{% endmacro %}
{% macro sqlserver__get_intervals_between(start, end, part) -%}
  {{ return(dbt.default__get_intervals_between(start, end, part)) }}{% endmacro %}
{% macro sqlserver__hash(value) %}{{ dbt.lineage_fabric_hash(value, 8000) }}{% endmacro %}
{% macro sqlserver__split_part(text, by, part) -%}
  LTRIM(CAST(('<X>' + REPLACE({{ text }}, {{ by }}, '</X><X>') + '</X>') AS XML).value(
    '(/X)[{{ 'position() = last()' ~ part ~ '+1][1' if part < 0 else part }}]', 'VARCHAR(128)'))
{%- endmacro %}

{# MySQL #}
{% macro mysql__lineage_types() -%}
  {{ return({'string': 'TEXT', 'timestamp': 'DATETIME'}) }}{% endmacro %}
{% macro mysql__current_timestamp() %}current_timestamp(){% endmacro %}
{% macro mysql__generate_database_name(custom, node) %}{{ return(none) }}{% endmacro %}
