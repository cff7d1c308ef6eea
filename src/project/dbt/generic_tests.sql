{# dbt's four generic tests. Only what they name matters here, not the rows that they give. #}

{% macro default__test_unique(model, column_name) -%}
  select {{ column_name }} from {{ model }} group by 1 having count(*) > 1
{%- endmacro %}

{% macro default__test_not_null(model, column_name) -%}
  select 1 from {{ model }} where ({{ column_name }}) is null
{%- endmacro %}

{% macro default__test_accepted_values(model, column_name, values, quote=true) -%}
  {%- set mark = "'" if quote else "" -%}
  select 1 from {{ model }}
  where ({{ column_name }}) not in ({{ mark }}{{ values | join(mark ~ ", " ~ mark) }}{{ mark }})
{%- endmacro %}

{% macro default__test_relationships(model, column_name, to, field) -%}
  select {{ column_name }} from {{ model }} except select {{ field }} from {{ to }}
{%- endmacro %}

{# Tests ask this to choose between selecting all columns and none. #}
{% macro should_store_failures() -%}
  {{ return(config.get("store_failures") is true) }}
{%- endmacro %}
