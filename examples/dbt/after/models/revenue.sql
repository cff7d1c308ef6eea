select ordered_on, sum(total) as revenue
from {{ ref('orders') }}
group by ordered_on
