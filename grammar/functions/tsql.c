// The functions of SQL Server, Synapse and Fabric.
#include "grammar/functions/table.h"

const FunctionGroup functions_tsql[] = {
    {SCALAR | CLOCK | BARE, "session_user system_user user"},
    {SCALAR | CLOCK,
     "app_name context_info current_timezone db_id db_name getutcdate host_name is_member "
     "is_rolemember original_login schema_name session_context suser_id suser_name suser_sid "
     "suser_sname sysdatetime sysdatetimeoffset sysutcdatetime user_id user_name"},
    {SCALAR | GENERATOR,
     "crypt_gen_random newid newsequentialid pwdencrypt rowcount_big scope_identity"},
    {SCALAR | GENERATOR, "identity", .words = ARGUMENT(0)},
    {SCALAR | NAMES_TABLES,
     "col_length col_name columnproperty ident_current object_definition object_id object_name "
     "objectproperty"},
    {SCALAR | CONDITIONAL, "choose"},
    {SCALAR,
     "convert date_bucket dateadd datediff datediff_big datename datepart datetrunc timestampadd "
     "timestampdiff try_convert",
     .words = ARGUMENT(0)},
    {SCALAR, "isjson", .words = ARGUMENT(1)},
    {AGGREGATE,
     "approx_percentile_cont approx_percentile_disc checksum_agg count_big product stdev stdevp "
     "var varp"},
    {WINDOW, "percentile_cont percentile_disc"},
    {ROWS, "openjson", .columns = "key value type"},
    {ROWS, "generate_series", .columns = "value"},
    // The second column is there only if a third argument asks for it.
    {ROWS, "string_split", .columns = "value ordinal"},
    {ROWS | NAMES_TABLES,
     "changetable containstable freetexttable opendatasource openquery openrowset openxml"},
    {SCALAR,
     "atn2 base64_decode base64_encode binary_checksum charindex checksum compress datalength "
     "datefromparts datetime2fromparts datetimefromparts datetimeoffsetfromparts decompress "
     "difference eomonth formatmessage get_bit hashbytes isdate isnumeric json_modify "
     "json_path_exists left_shift nchar parse parsename patindex quotename replicate right_shift "
     "set_bit smalldatetimefromparts sql_variant_property square str string_escape stuff "
     "switchoffset timefromparts todatetimeoffset try_parse unistr"},
    {0},
};
