select
    id as order_id,
    customer_id,
    ordered_on,
    {{ dollars('total_cents') }} as total
from {{ source('raw', 'orders') }}
